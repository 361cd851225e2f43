#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/type.h"
#include "types/value.h"

namespace skep {

// A format string of java.util.Formatter such as "%-8s %,.2f", in the US locale.
class Formatter {
 public:
  // Throws for a wrong format.
  explicit Formatter(std::string_view format);

  // Takes booleans, integers, FLOAT, DOUBLE, text and BINARY. Throws if a conversion does not suit
  // its argument, or has none.
  void Format(std::span<const Value> values, std::span<const Type> types, std::string& out) const;

 private:
  // Literal text, then a conversion unless that is 0.
  struct Piece {
    std::string literal;
    size_t argument = 0;
    std::string flags;
    size_t width = 0;
    int64_t precision = -1;
    char conversion = 0;
    char time_letter = 0;  // what follows %t
    bool upper_case = false;

    bool Has(char flag) const { return flags.find(flag) != std::string::npos; }
  };

  void ReadConversion(size_t& at, Piece& piece);
  [[noreturn]] void Reject(std::string_view problem) const;
  void Convert(const Piece& piece, const Value& value, const Type& type, std::string& out) const;
  static void AppendFloating(const Piece& piece, double value, std::string& out);

  std::string format_;
  std::vector<Piece> pieces_;
  size_t next_argument_ = 0;
  size_t last_argument_ = SIZE_MAX;
};

}  // namespace skep
