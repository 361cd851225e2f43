#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "functions/function.h"

// A kernel is code with captured state, so it cannot travel. What can is the way it was made.
namespace skep {

struct Recipe {
  enum class Maker : uint8_t {
    kFunction,   // the built-in `name`
    kCast,       // from the first argument's type to the second's
    kAssertion,  // whose error has the code `number` and the text `name`
    kFieldOfElements,
    kDecimalOrder,
    kOrderKey,
  };

  static Recipe OfCall(const Call& call);
  static Recipe OfAssertion(const Error& error);

  Maker maker = Maker::kFunction;
  std::string name;
  std::vector<Argument> arguments;
  int64_t number = 0;
  // The rest is of a call.
  bool distinct = false;
  std::vector<KeyOrder> within_group;
  bool over_window = false;
  Int128 now = 0;
  // Set for the kernel of an aggregate's input: its part, and its place in that.
  std::optional<std::pair<size_t, size_t>> input;
};

// Binds as the recipe says. The kernels of the result remember their recipes, unless another
// process would not get the same from them: Java code, and functions with a state or a file.
Binding Bind(const Recipe& recipe, const CallContext& context = {});

// Null if it has none.
const Recipe* RecipeOf(const Kernel& kernel);

// The kernel again, given the settings and the zone of the session that first made it.
std::shared_ptr<const Kernel> Remake(const Recipe& recipe, CallContext context);

}  // namespace skep
