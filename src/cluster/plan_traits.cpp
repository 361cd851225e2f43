#include "cluster/plan_traits.h"

#include <algorithm>

#include "common/variants.h"
#include "functions/recipe.h"

namespace skep::cluster {
namespace {

bool StaysHere(const plan::Expression& part) {
  return (part.kernel && RecipeOf(*part.kernel) == nullptr) ||
         (part.subquery && !CanTravel(*part.subquery));
}

bool IsDrawn(const plan::Expression& part) { return !part.deterministic; }

// Sums of floating-point numbers round by the order of their terms.
bool IgnoresOrder(const plan::Total& total) {
  using enum Accumulator;
  const Accumulator kind = total.accumulator;
  return kind == kCountRows || kind == kCount || kind == kMin || kind == kMax ||
         kind == kDistinctHashes || (kind == kSum && !total.inputs[0]->type.IsFloating());
}

// Rows that tie on the sort keys come in any order.
bool IgnoresTies(const plan::WindowCall& call) {
  using enum plan::WindowCall::Function;
  if (call.function != kTotal) return call.function >= kRank && call.function <= kCumeDist;
  constexpr auto kUnbounded = plan::FrameBound::Kind::kUnbounded;
  return IgnoresOrder(call.total) &&
         (!call.by_rows || (call.start.kind == kUnbounded && call.end.kind == kUnbounded));
}

bool IsRepeatable(const plan::Node::Operator& op) {
  const auto* aggregate = std::get_if<plan::Aggregate>(&op);
  const auto* window = std::get_if<plan::Window>(&op);
  const auto* sort = std::get_if<plan::Sort>(&op);
  return !IsAnyOf<plan::Script, plan::Generate>(op) &&
         (aggregate == nullptr || std::ranges::all_of(aggregate->totals, IgnoresOrder)) &&
         (window == nullptr || std::ranges::all_of(window->calls, IgnoresTies)) &&
         (sort == nullptr || !sort->limit) &&
         std::ranges::none_of(ExpressionsOf(op),
                              [](auto& value) { return AnyPart(*value, IsDrawn); });
}

}  // namespace

bool CanTravel(const ExpressionPtr& expression) { return !AnyPart(*expression, StaysHere); }

bool CanTravel(const plan::Node::Operator& op) {
  const auto is_users = [](const plan::Total& total) { return total.aggregator != nullptr; };
  const auto* aggregate = std::get_if<plan::Aggregate>(&op);
  const auto* window = std::get_if<plan::Window>(&op);
  return !IsAnyOf<plan::Script, plan::Generate>(op) &&
         (aggregate == nullptr || std::ranges::none_of(aggregate->totals, is_users)) &&
         (window == nullptr ||
          std::ranges::none_of(window->calls, is_users, &plan::WindowCall::total)) &&
         std::ranges::all_of(ExpressionsOf(op), [](auto& value) { return CanTravel(value); });
}

bool CanTravel(const plan::Node& plan) {
  // A shared query is computed apart, and only its rows travel.
  return CanTravel(plan.op) &&
         std::ranges::all_of(plan.inputs, [](const NodePtr& input) { return CanTravel(*input); });
}

bool IsPlain(const ExpressionPtr& expression) {
  return !AnyPart(*expression, [](const plan::Expression& part) {
    return part.subquery || IsDrawn(part) || StaysHere(part);
  });
}

bool IsRepeatable(const plan::Node& plan) {
  bool repeatable = true;
  ForEachNode(plan,
              [&](const plan::Node& node) { repeatable = repeatable && IsRepeatable(node.op); });
  return repeatable;
}

}  // namespace skep::cluster
