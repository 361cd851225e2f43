#include "functions/recipe.h"

#include "functions/intrinsics.h"
#include "functions/order_key.h"
#include "functions/user/user_code.h"

namespace skep {
namespace {

class RememberingKernel final : public Kernel {
 public:
  RememberingKernel(KernelPtr kernel, Recipe recipe)
      : kernel_(std::move(kernel)), recipe_(std::move(recipe)) {}

  Body Instantiate() const override { return kernel_->Instantiate(); }
  void Finish() const override { kernel_->Finish(); }
  const Recipe& recipe() const { return recipe_; }

 private:
  KernelPtr kernel_;
  Recipe recipe_;
};

// These read a file of this machine, count rows, or draw one sequence of numbers.
bool NeedsOneProcess(const Recipe& recipe) {
  if (recipe.maker != Recipe::Maker::kFunction) return false;
  const std::string_view name = FindFunction(recipe.name)->name;
  return name == "in_file" || name == "surrogate_key" || name.starts_with("current_") ||
         (name == "rand" && !recipe.arguments.empty());
}

Binding BindPlainly(const Recipe& recipe, const CallContext& context) {
  const std::vector<Argument>& arguments = recipe.arguments;
  switch (recipe.maker) {
    case Recipe::Maker::kFunction:
      break;
    case Recipe::Maker::kCast:
      return BindCast(arguments[0].type, arguments[1].type, context);
    case Recipe::Maker::kAssertion:
      return BindAssertion({static_cast<ErrorCode>(recipe.number), "{}", recipe.name});
    case Recipe::Maker::kFieldOfElements:
      return BindFieldOfElements(arguments[0].type, recipe.number);
    case Recipe::Maker::kDecimalOrder:
      return BindDecimalOrder(arguments[0].type, arguments[1].type);
    case Recipe::Maker::kOrderKey:
      return BindOrderKey(arguments[0].type);
  }
  return FindFunction(recipe.name)
      ->bind({recipe.name, arguments, context, recipe.distinct, recipe.within_group,
              recipe.over_window});
}

}  // namespace

Recipe Recipe::OfCall(const Call& call) {
  return {.name = std::string(call.name),
          .arguments = call.arguments,
          .distinct = call.distinct,
          .within_group = call.within_group,
          .over_window = call.over_window,
          .now = call.context.now};
}

Recipe Recipe::OfAssertion(const Error& error) {
  return {.maker = Maker::kAssertion,
          .name = error.what(),
          .number = static_cast<int64_t>(error.code())};
}

Binding Bind(const Recipe& recipe, const CallContext& context) {
  Binding binding = BindPlainly(recipe, context);
  if (NeedsOneProcess(recipe)) return binding;
  const auto remember = [&](KernelPtr& kernel, std::optional<std::pair<size_t, size_t>> input) {
    if (!kernel || dynamic_cast<const UserCode*>(kernel.get()) != nullptr) return;
    Recipe own = recipe;
    own.input = input;
    kernel = std::make_shared<RememberingKernel>(std::move(kernel), std::move(own));
  };
  remember(binding.kernel, std::nullopt);
  for (size_t part = 0; part < binding.parts.size(); ++part) {
    std::vector<AggregateInput>& inputs = binding.parts[part].inputs;
    for (size_t i = 0; i < inputs.size(); ++i) remember(inputs[i].kernel, {{part, i}});
  }
  return binding;
}

const Recipe* RecipeOf(const Kernel& kernel) {
  const auto* remembering = dynamic_cast<const RememberingKernel*>(&kernel);
  return remembering != nullptr ? &remembering->recipe() : nullptr;
}

KernelPtr Remake(const Recipe& recipe, CallContext context) {
  context.now = recipe.now;
  const Binding binding = BindPlainly(recipe, context);
  if (!recipe.input) return binding.kernel;
  return binding.parts.at(recipe.input->first).inputs.at(recipe.input->second).kernel;
}

}  // namespace skep
