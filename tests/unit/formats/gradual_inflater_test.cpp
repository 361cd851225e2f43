#include "formats/gradual_inflater.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "common/error.h"
#include "formats/codec.h"

namespace skep {
namespace {

// From noise, which deflate stores, to one long run.
std::string AnyBytes(std::mt19937& random) {
  std::string bytes(1 + (random() % 200'000), '\0');
  const unsigned kinds = 1U << (random() % 9);
  std::ranges::generate(bytes, [&] { return static_cast<char>(random() % kinds); });
  return bytes;
}

std::string Deflated(std::string_view bytes) {
  std::string block;
  AppendCompressed(Codec::kDeflate, Effort::kFast, bytes, block);
  return block;
}

std::string InSteps(std::string_view block, size_t room, std::mt19937& random) {
  const PooledBytes input = AllocatePooled(block.size());
  std::ranges::copy(block, input.get());
  std::string output(room, '\0');
  GradualInflater inflater(input, block.size(), output);
  size_t filled = 0;
  while (!inflater.HasEnded()) {
    const size_t wanted = filled + 1 + (random() % 50'000);
    filled = inflater.Reach(wanted);
    EXPECT_TRUE(filled >= wanted || inflater.HasEnded());
  }
  return output.substr(0, filled);
}

TEST(GradualInflater, GivesTheWholeBlockInAnySteps) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const std::string bytes = AnyBytes(random);
    EXPECT_TRUE(InSteps(Deflated(bytes), bytes.size() + (trial % 2 * 1000), random) == bytes);
  }
}

TEST(GradualInflater, RefusesABlockThatIsCutOrTooLong) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const std::string bytes = AnyBytes(random) + "end";
    const std::string block = Deflated(bytes);
    EXPECT_THROW(InSteps(block.substr(0, random() % block.size()), bytes.size(), random), Error);
    EXPECT_THROW(InSteps(block, 1 + (random() % (bytes.size() - 1)), random), Error);
  }
}

TEST(GradualInflater, GivesWhatDecompressDoesOfAnAlteredBlock) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::string whole = AnyBytes(random);
    std::string block = Deflated(whole);
    block[random() % block.size()] ^= static_cast<char>(1 + (random() % 255));
    // The libraries differ in which odd blocks they let pass.
    try {
      const std::string gradual = InSteps(block, whole.size(), random);
      whole.resize(Decompress(Codec::kDeflate, block, whole));
      EXPECT_TRUE(gradual == whole);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kCorruptFile);
    }
  }
}

}  // namespace
}  // namespace skep
