#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <cstdint>

// The numbered rounds of a random test.
namespace skep::test {

// Fixed, unless --gtest_shuffle (with --gtest_repeat=N) asks for other inputs.
inline uint64_t Seed(uint64_t round) {
  const int shuffle = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  return static_cast<uint64_t>(shuffle) * 1000 + round;
}

// While it lives, SIMD code runs on one of the machine's instruction sets, another each round.
class InstructionSet {
 public:
  explicit InstructionSet(uint64_t round) {
    // Highway numbers newer sets with lower bits.
    constexpr std::array<int64_t, 3> kDisabled = {0, HWY_AVX2 - 1, HWY_SSE4 - 1};
    hwy::DisableTargets(kDisabled[round % kDisabled.size()]);
  }
  ~InstructionSet() { hwy::DisableTargets(0); }
};

}  // namespace skep::test
