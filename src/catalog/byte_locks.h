#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skep {

// Locks on the bytes of an empty file. They cost no write, and end with the object or its process.
// Two objects exclude each other even in one process. Ranges are [first, end).
class ByteLocks {
 public:
  // Creates the file if it can. One that cannot be written takes only shared locks, and a missing
  // one in a folder that cannot be written takes them all, as nobody else is there.
  explicit ByteLocks(std::string path);
  ~ByteLocks();
  ByteLocks(const ByteLocks&) = delete;
  ByteLocks& operator=(const ByteLocks&) = delete;

  bool TryShared(int64_t first, int64_t end);
  bool TryExclusive(int64_t byte);
  void Release(int64_t first, int64_t end);

  // These see only the locks of others.
  bool IsHeldExclusively(int64_t byte) const;
  std::optional<int64_t> LowestHeld(int64_t first, int64_t end) const;

 private:
  bool Set(int type, int64_t first, int64_t end);
  // The start of some lock that is in the way of this one.
  std::optional<int64_t> Obstacle(int type, int64_t first, int64_t end) const;
  [[noreturn]] void Fail() const;

  std::string path_;
  int descriptor_ = -1;
};

}  // namespace skep
