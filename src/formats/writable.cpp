#include "formats/writable.h"

#include <bit>

#include "common/error.h"

namespace skep {
namespace {

// A first byte from this up is the value itself. The eight below it count the bytes of a positive
// value, and the next eight those of a negative value's complement.
constexpr int64_t kLowestDirect = -112;

}  // namespace

std::string_view WritableInput::Take(size_t count) {
  if (count > rest_.size()) {
    throw Error(ErrorCode::kCorruptFile, "A value needs {} bytes, but only {} are left", count,
                rest_.size());
  }
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return bytes;
}

int64_t WritableInput::Fixed(size_t bytes) {
  uint64_t value = 0;
  for (const char byte : Take(bytes)) value = value << 8 | static_cast<uint8_t>(byte);
  const size_t unused = 64 - (8 * bytes);
  return static_cast<int64_t>(value << unused) >> unused;
}

int64_t WritableInput::Varying() {
  const int64_t first = Fixed(1);
  if (first >= kLowestDirect) return first;
  const bool negative = first < kLowestDirect - 8;
  uint64_t value = 0;
  for (const char byte : Take(kLowestDirect - first - (negative ? 8 : 0))) {
    value = value << 8 | static_cast<uint8_t>(byte);
  }
  return static_cast<int64_t>(negative ? ~value : value);
}

size_t WritableInput::Count() {
  const int64_t count = Varying();
  if (count < 0 || count > INT32_MAX) {
    throw Error(ErrorCode::kCorruptFile, "{} is not a possible length", count);
  }
  return count;
}

void AppendFixed(int64_t value, size_t bytes, std::string& out) {
  while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
}

void AppendVarying(int64_t value, std::string& out) {
  if (value >= kLowestDirect && value <= INT8_MAX) return AppendFixed(value, 1, out);
  const int64_t magnitude = value < 0 ? ~value : value;
  const int64_t bytes = (static_cast<int64_t>(std::bit_width<uint64_t>(magnitude)) + 7) / 8;
  AppendFixed(kLowestDirect - bytes - (value < 0 ? 8 : 0), 1, out);
  AppendFixed(magnitude, bytes, out);
}

void AppendText(std::string_view text, std::string& out) {
  AppendCount(text.size(), out);
  out += text;
}

void AppendLength(size_t length, std::string& out) {
  if (length > INT32_MAX) {
    throw Error(ErrorCode::kLimitExceeded, "A record of {} bytes is too long to store", length);
  }
  AppendFixed(static_cast<int64_t>(length), 4, out);
}

}  // namespace skep
