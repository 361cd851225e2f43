#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "functions/java/digits.h"

namespace skep {

// A pattern of java.text.DecimalFormat such as "#,##0.00;(#)", in the US locale.
class DecimalFormat {
 public:
  // Throws for a wrong pattern.
  explicit DecimalFormat(std::string_view pattern);
  // Groups of three digits, and exactly that many after the point.
  static DecimalFormat Grouped(int64_t fraction_digits);

  void Format(Int128 unscaled, int scale, std::string& out) const;
  void Format(double value, std::string& out) const;

 private:
  struct Affixes {
    std::string prefix;
    std::string suffix;
  };

  DecimalFormat() = default;
  std::string ReadAffix(std::string_view pattern, size_t& at, bool is_prefix);
  void ReadNumber(std::string_view pattern, size_t& at);
  void Format(Digits number, std::string& out) const;
  void FormatScientific(Digits number, std::string& out) const;
  void FormatPlain(const Digits& number, int64_t least_fraction, std::string& out) const;

  Affixes positive_;
  Affixes negative_{.prefix = "-"};
  int64_t least_whole_ = 0;
  int64_t most_whole_ = 0;  // counts with an exponent only
  int64_t least_fraction_ = 0;
  int64_t most_fraction_ = 0;
  int64_t group_size_ = 0;
  int64_t exponent_digits_ = 0;
  int shift_ = 0;  // 2 for per cent
  bool always_point_ = false;
};

}  // namespace skep
