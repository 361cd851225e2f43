#pragma once

#include <cstdint>
#include <random>

namespace skep {

// The sequence of java.util.Random.
class JavaRandom {
 public:
  explicit JavaRandom(int64_t seed) : engine_(static_cast<uint64_t>(seed) ^ kMultiplier) {}

  // From 0 up to, but not including, 1.
  double NextDouble() {
    const uint64_t high = engine_() >> (kStateBits - 26);
    const uint64_t low = engine_() >> (kStateBits - 27);
    return static_cast<double>(high << 27 | low) * 0x1p-53;
  }

 private:
  static constexpr uint64_t kMultiplier = 0x5DEECE66D;
  static constexpr int kStateBits = 48;

  std::linear_congruential_engine<uint64_t, kMultiplier, 11, uint64_t{1} << kStateBits> engine_;
};

}  // namespace skep
