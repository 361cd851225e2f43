#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace skep {

// Keeps what a kernel compiles from the text of an argument: a regex, a date pattern, a zone.
// A copy starts empty, so each thread's copy of a kernel compiles and owns its own.
template <typename Compiled>
class PatternCache {
 public:
  PatternCache() = default;
  PatternCache(const PatternCache& /*other*/) {}
  PatternCache& operator=(const PatternCache&) = delete;
  ~PatternCache() = default;

  // Constructs `Compiled(pattern, options...)` on a miss. The options must be the same each time.
  // The result lives until the next call.
  template <typename... Options>
  Compiled& Get(std::string_view pattern, const Options&... options) {
    if (last_ != nullptr && last_->first == pattern) return *last_->second;
    auto entry = entries_.find(pattern);
    if (entry == entries_.end()) {
      auto compiled = std::make_unique<Compiled>(pattern, options...);
      if (entries_.size() == kCapacity) entries_.clear();
      entry = entries_.emplace(pattern, std::move(compiled)).first;
    }
    last_ = &*entry;
    return *last_->second;
  }

 private:
  static constexpr size_t kCapacity = 256;
  using Entries = std::map<std::string, std::unique_ptr<Compiled>, std::less<>>;

  Entries entries_;
  typename Entries::value_type* last_ = nullptr;
};

}  // namespace skep
