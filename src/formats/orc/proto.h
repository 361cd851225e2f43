#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace skep::orc_format {

// Throws kCorruptFile. `fault` completes "The ORC file is damaged: ".
[[noreturn]] void ThrowCorrupt(std::string_view fault);

constexpr int64_t FromZigZag(uint64_t value) {
  return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
}

// Steps through the fields of one protobuf message without copying, so that metadata which a query
// does not need is never decoded. Malformed input throws kCorruptFile.
class ProtoFields {
 public:
  explicit ProtoFields(std::string_view message) : rest_(message) {}

  bool Next();

  uint32_t number() const { return number_; }
  uint64_t Unsigned() const { return value_; }
  int64_t Signed() const { return FromZigZag(value_); }
  double Double() const;
  // A string or a nested message.
  std::string_view Bytes() const { return bytes_; }
  // Adds the items of a repeated integer field, packed or not.
  void AppendTo(std::vector<uint64_t>& items) const;
  // The bytes after this field.
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  uint32_t number_ = 0;
  bool delimited_ = false;
  uint64_t value_ = 0;
  std::string_view bytes_;
};

// Each occurrence of one repeated string or message field.
std::vector<std::string_view> RepeatedField(std::string_view message, uint32_t number);

}  // namespace skep::orc_format
