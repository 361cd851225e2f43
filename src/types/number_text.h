#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace skep {

// A sign, digits and an optional fraction, which is dropped (LazyLong). Blanks are not allowed:
// casts trim first, and text files do not.
std::optional<int64_t> ParseInteger(std::string_view text);

// The same, and nullopt if the number does not fit T.
template <typename T>
std::optional<T> ParseIntegerAs(std::string_view text) {
  const std::optional<int64_t> value = ParseInteger(text);
  if (!value || !std::in_range<T>(*value)) return std::nullopt;
  return static_cast<T>(*value);
}

// Java's Double.parseDouble and Float.parseFloat: blanks around, NaN, Infinity, a suffix d or f.
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);

// `true` or `false` in any case, as in a text file.
std::optional<bool> ParseBoolean(std::string_view text);
// As CAST has it: all but '', false, off, no and 0 are true.
bool TextToBoolean(std::string_view text);

void AppendInteger(int64_t value, std::string& out);
// Java's Double.toString and Float.toString: 1.0, 1.0E7, 1.0E-4, NaN, -Infinity.
void AppendDouble(double value, std::string& out);
void AppendFloat(float value, std::string& out);

// The digits that Java prints for a finite number, which is digits * 10^exponent: the fewest that
// read back, but for large whole numbers.
struct ShortestDigits {
  int64_t digits = 0;
  int exponent = 0;
};
ShortestDigits ShortestDigitsOf(double value);
ShortestDigits ShortestDigitsOf(float value);

}  // namespace skep
