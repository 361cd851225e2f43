#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <cstdint>

namespace skep::test {

// One round of a random test. Its seed is fixed, unless --gtest_shuffle (with --gtest_repeat) asks
// for others. While it lives, SIMD code runs on one of the machine's instruction sets, in turn.
class Round {
 public:
  explicit Round(uint64_t number)
      : seed_(number + (GTEST_FLAG_GET(shuffle) ? 1000 * Shuffle() : 0)),
        trace_(__FILE__, __LINE__, testing::Message() << "seed " << seed_) {
    // Highway numbers newer sets with lower bits.
    constexpr std::array<int64_t, 3> kDisabled = {0, HWY_AVX2 - 1, HWY_SSE4 - 1};
    hwy::DisableTargets(kDisabled[number % kDisabled.size()]);
  }
  ~Round() { hwy::DisableTargets(0); }

  uint64_t seed() const { return seed_; }

 private:
  static uint64_t Shuffle() { return testing::UnitTest::GetInstance()->random_seed(); }

  uint64_t seed_;
  testing::ScopedTrace trace_;
};

}  // namespace skep::test
