#pragma once

#include <string_view>

namespace skep::plan {

// Endings of the name of a Total that is computed in two steps: a sum of long decimals, or a
// variance. The first step gives its running state as a BINARY, and the second merges such states.
inline constexpr std::string_view kGivesState = "_to_state";
inline constexpr std::string_view kTakesStates = "_of_states";

}  // namespace skep::plan
