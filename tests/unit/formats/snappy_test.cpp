// Skep's Snappy decoder must accept the blocks that libsnappy accepts, and give the same bytes.

#include <gtest/gtest.h>
#include <snappy.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/snappy_decoder.h"
#include "support/random_tables.h"

namespace skep {
namespace {

using test::Generator;

// Bytes that touch a page which faults, before them or after them.
class FencedBytes {
 public:
  FencedBytes(size_t size, bool at_end)
      : page_(getpagesize()),
        length_((size / page_ + 3) * page_),
        map_(static_cast<char*>(
            mmap(nullptr, length_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        bytes_(at_end ? map_ + length_ - page_ - size : map_ + page_, size) {
    mprotect(map_ + page_, length_ - 2 * page_, PROT_READ | PROT_WRITE);
  }
  FencedBytes(const FencedBytes&) = delete;
  FencedBytes& operator=(const FencedBytes&) = delete;
  ~FencedBytes() { munmap(map_, length_); }

  std::span<char> bytes() const { return bytes_; }

 private:
  size_t page_;
  size_t length_;
  char* map_;
  std::span<char> bytes_;
};

void AppendLittleEndian(size_t number, size_t bytes, std::string& out) {
  for (size_t i = 0; i < bytes; ++i) out += static_cast<char>(number >> (8 * i));
}

void AppendLiteral(Generator& generator, size_t length, std::string& out) {
  const size_t length_bytes = length > 60 || generator.Below(500) == 0 ? 2 + generator.Below(3) : 0;
  AppendLittleEndian((length_bytes > 0 ? 59 + length_bytes : length - 1) << 2, 1, out);
  AppendLittleEndian(length - 1, length_bytes, out);
  for (size_t i = 0; i < length; ++i) out += static_cast<char>(generator.Below(256));
}

void AppendCopy(Generator& generator, size_t length, size_t offset, std::string& out) {
  if (length >= 4 && length <= 11 && offset < 2048) {
    AppendLittleEndian(1 | (length - 4) << 2 | offset >> 8 << 5 | offset << 8, 2, out);
  } else if (offset > 0xFFFF || generator.Below(500) == 0) {
    AppendLittleEndian(3 | (length - 1) << 2 | offset << 8, 5, out);
  } else {
    AppendLittleEndian(2 | (length - 1) << 2 | offset << 8, 3, out);
  }
}

// Stretches of elements with their own limits, among them spellings that no compressor picks.
std::string AnyBlock(Generator& generator, size_t least_size) {
  std::string elements;
  size_t size = 0;
  while (size < least_size) {
    const auto longest = generator.OneOf<size_t>({1, 8, 16, 32, 64, 70});
    const auto farthest = generator.OneOf<size_t>({1, 8, 70, 3000, 65'535, 65'600});
    for (size_t left = generator.OneOf({3, 50, 1000}); left > 0 && size < least_size; --left) {
      const size_t length = 1 + generator.Below(longest);
      if (size == 0 || length > 64 || generator.Below(3) == 0) {
        AppendLiteral(generator, length, elements);
      } else {
        const size_t reach = std::min(size, farthest);
        AppendCopy(generator, length, generator.Below(20) == 0 ? reach : 1 + generator.Below(reach),
                   elements);
      }
      size += length;
    }
  }
  std::string block;
  for (; size >= 0x80; size >>= 7) block += static_cast<char>(size | 0x80);
  return block + static_cast<char>(size) + elements;
}

// Returns whether the block is sound.
bool CheckAgainstLibrary(const std::string& block, bool fence_at_end) {
  constexpr size_t kMaxSize = 1 << 20;
  size_t size = 0;
  std::string expected;
  const bool is_sound = snappy::GetUncompressedLength(block.data(), block.size(), &size) &&
                        size <= kMaxSize &&
                        snappy::Uncompress(block.data(), block.size(), &expected);
  const FencedBytes input(block.size(), fence_at_end);
  std::ranges::copy(block, input.bytes().begin());
  for (const bool use_vectors : {false, true}) {
    const FencedBytes output(std::min(size, kMaxSize), fence_at_end);
    const std::optional<size_t> written =
        DecompressSnappy({input.bytes().data(), block.size()}, output.bytes(), use_vectors);
    EXPECT_EQ(written, is_sound ? std::optional(size) : std::nullopt);
    EXPECT_TRUE(!written || std::string_view(output.bytes().data(), *written) == expected);
  }
  return is_sound;
}

TEST(Snappy, AgreesWithTheLibraryOnSoundAndDamagedBlocks) {
  int refused = 0;
  for (uint64_t round = 0; round < 200 && !HasFailure(); ++round) {
    SCOPED_TRACE(fmt::format("seed {}", test::Seed(round)));
    Generator generator(test::Seed(round));
    const std::string block =
        AnyBlock(generator, generator.Below(generator.OneOf({100, 5000, 200'000})));
    EXPECT_TRUE(CheckAgainstLibrary(block, /*fence_at_end=*/true));
    EXPECT_TRUE(CheckAgainstLibrary(block, /*fence_at_end=*/false));
    for (int attempt = 0; attempt < 8; ++attempt) {
      std::string damaged = block;
      damaged[generator.Below(block.size())] = static_cast<char>(generator.Below(256));
      if (attempt == 0) damaged.resize(generator.Below(block.size()));
      refused += CheckAgainstLibrary(damaged, attempt % 2 == 0) ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 200);
}

TEST(Snappy, FindsABlockThatIsOneLiteral) {
  EXPECT_EQ(SnappyLiteral("\3\10abc"), "abc");
  EXPECT_EQ(SnappyLiteral("\3\360\2abc"), "abc");
  EXPECT_EQ(SnappyLiteral("\3\10ab"), std::nullopt);
  EXPECT_EQ(SnappyLiteral("\7\10abc\1\3"), std::nullopt);
}

}  // namespace
}  // namespace skep
