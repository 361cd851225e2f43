#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "types/type.h"

namespace skep {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// One value outside a vector. It does not know its type, which decides the accessor:
//
//   boolean()  BOOLEAN
//   integer()  the integers; DATE (proleptic days since 1970); year-month interval (months)
//   wide()     DECIMAL (unscaled); TIMESTAMP (wall clock) and instant, in nanoseconds since 1970;
//              day-time interval (nanoseconds)
//   real()     FLOAT, DOUBLE
//   bytes()    STRING, VARCHAR, CHAR (without trailing spaces), BINARY; VARIANT (its JSON)
//   items()    ARRAY; STRUCT; MAP (a two-item value per entry); UNIONTYPE (the tag, the member)
class Value {
 public:
  Value() = default;  // NULL

  static Value Boolean(bool value) { return Value(Data(std::in_place_type<bool>, value)); }
  static Value Integer(int64_t value) { return Value(Data(std::in_place_type<int64_t>, value)); }
  static Value Wide(Int128 value) { return Value(Data(std::in_place_type<Int128>, value)); }
  static Value Real(double value) { return Value(Data(std::in_place_type<double>, value)); }
  static Value Bytes(std::string value) { return Value(Data(std::move(value))); }
  static Value Items(std::vector<Value> items) { return Value(Data(std::move(items))); }

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  bool IsNull() const { return data_.index() == 0; }
  bool boolean() const { return std::get<bool>(data_); }
  int64_t integer() const { return std::get<int64_t>(data_); }
  Int128 wide() const { return std::get<Int128>(data_); }
  double real() const { return std::get<double>(data_); }
  const std::string& bytes() const { return std::get<std::string>(data_); }
  const std::vector<Value>& items() const { return std::get<std::vector<Value>>(data_); }

  // Hive's order for two values of one type: negative, zero or positive. NULL is lowest, NaN is
  // highest and equals itself, and bytes compare unsigned.
  friend int Compare(const Value& left, const Value& right);
  friend bool operator==(const Value& left, const Value& right) {
    return Compare(left, right) == 0;
  }
  friend bool operator<(const Value& left, const Value& right) { return Compare(left, right) < 0; }

 private:
  using Data =
      std::variant<std::monostate, bool, int64_t, Int128, double, std::string, std::vector<Value>>;
  explicit Value(Data data);

  Data data_;
};

int Compare(const Value& left, const Value& right);

using Row = std::vector<Value>;

}  // namespace skep
