#pragma once

#include "types/number_text.h"

namespace skep {

// The digits that Java 17 prints for a finite number that is not negative, where they may not be
// the shortest that read back (JDK-4511638). Empty where they are, which is for most numbers.
std::optional<ShortestDigits> UnusualJavaDigits(double value);
std::optional<ShortestDigits> UnusualJavaDigits(float value);

}  // namespace skep
