#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The encodings of Hadoop's Writables.
namespace skep {

// Reads them off the front of some bytes. Each call throws kCorruptFile if too few are left.
class WritableInput {
 public:
  explicit WritableInput(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view Take(size_t count);
  // A signed big-endian number of 1 to 8 bytes.
  int64_t Fixed(size_t bytes);
  // WritableUtils.readVLong.
  int64_t Varying();
  // The same, for a length or a count, which must be from 0 to INT32_MAX.
  size_t Count();
  std::string_view Text() { return Take(Count()); }

 private:
  std::string_view rest_;
};

void AppendFixed(int64_t value, size_t bytes, std::string& out);
void AppendVarying(int64_t value, std::string& out);
inline void AppendCount(size_t count, std::string& out) {
  AppendVarying(static_cast<int64_t>(count), out);
}
void AppendText(std::string_view text, std::string& out);
// A length of four bytes. Throws kLimitExceeded for one that does not fit.
void AppendLength(size_t length, std::string& out);

}  // namespace skep
