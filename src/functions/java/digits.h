#pragma once

#include <cstdint>
#include <string>

#include "types/value.h"

namespace skep {

// A finite number in decimal, as Java's formatters round and print it.
class Digits {
 public:
  // unscaled / 10^scale
  Digits(Int128 unscaled, int scale);
  // The digits that Java prints for a finite double.
  explicit Digits(double value);

  bool negative() const { return negative_; }
  bool IsZero() const { return digits_.empty(); }
  // How many digits stand before the point; negative for 0.0x. The first of them is never 0.
  int64_t point() const { return point_; }
  // How many digits stand after the point, without zeros at the end.
  int64_t FractionLength() const;

  // Multiplies by a power of ten.
  void Shift(int64_t places) { point_ += IsZero() ? 0 : places; }
  void RoundHalfUp(int64_t fraction_digits) { Round(fraction_digits, false); }
  // What only looks like a tie, because a double's digits are cut short, goes to the nearer side.
  void RoundHalfEven(int64_t fraction_digits) { Round(fraction_digits, true); }

  // With a comma between groups, unless `group_size` is 0.
  void AppendWhole(int64_t least_digits, int64_t group_size, std::string& out) const;
  void AppendFraction(int64_t digits, std::string& out) const;

 private:
  char At(int64_t index) const;
  void Round(int64_t fraction_digits, bool ties_to_even);
  // How the double itself compares with its digits.
  int CompareExact() const;

  std::string digits_;  // with no zeros at either end
  int64_t point_ = 0;
  bool negative_ = false;
  double inexact_ = 0;  // the magnitude, if the digits are a double's
};

}  // namespace skep
