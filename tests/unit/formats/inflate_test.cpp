// zlib writes the streams, and decides which damaged ones are still valid.

#include "formats/inflate/inflate.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <optional>
#include <random>

#include "common/error.h"
#include "formats/buffer_pool.h"
#include "support/rounds.h"

namespace skep {
namespace {

// Literals of uneven frequency, which get long codes, and matches of every length and distance.
std::string RandomText(std::mt19937& random) {
  const size_t size = random() % (size_t{1} << random() % 18);
  std::geometric_distribution<int> literal(1.0 / static_cast<double>(2 << random() % 11));
  const size_t match_percent = random() % 3 * (random() % 40);
  std::string text;
  while (text.size() < size) {
    text += static_cast<char>(literal(random));
    if (random() % 100 >= match_percent) continue;
    const size_t distance = 1 + random() % std::min(text.size(), size_t{1} << random() % 16);
    for (size_t left = random() % (4U << random() % 8); left > 0; --left) {
      text += text[text.size() - distance];
    }
  }
  return text;
}

std::string Deflate(std::string text, std::mt19937& random) {
  z_stream stream{};
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  deflateInit2(&stream, below(8), Z_DEFLATED, -MAX_WBITS, 1 + below(MAX_MEM_LEVEL),
               below(Z_FIXED + 1));
  std::string bytes(2 * text.size() + 100, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  stream.avail_in = text.size() / 2;
  deflate(&stream, below(2) == 0 ? Z_SYNC_FLUSH : Z_NO_FLUSH);
  stream.avail_in = text.size() - stream.total_in;
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

std::optional<std::string> ZlibInflate(std::string bytes, size_t capacity) {
  z_stream stream{};
  inflateInit2(&stream, -MAX_WBITS);
  std::string text(capacity, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(text.data());
  stream.avail_out = text.size();
  const bool is_whole = ::inflate(&stream, Z_FINISH) == Z_STREAM_END;
  text.resize(stream.total_out);
  inflateEnd(&stream);
  return is_whole ? std::optional(text) : std::nullopt;
}

// Each stream has room for exactly its text. Nullopt if one is damaged.
std::optional<std::vector<std::string>> Inflate(std::vector<std::string> inputs,
                                                const std::vector<std::string>& texts) {
  const std::string guard = "guard";
  std::vector<std::string> outputs(inputs.size());
  std::vector<InflateJob> jobs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i].append(kBufferPadding, '\xff');
    outputs[i] = std::string(texts[i].size() + kBufferPadding, '\0') + guard;
    jobs.push_back({{inputs[i].data(), inputs[i].size() - kBufferPadding},
                    {outputs[i].data(), texts[i].size()}});
  }
  bool is_damaged = false;
  try {
    InflateTogether(jobs);
  } catch (const Error& error) {
    is_damaged = error.code() == ErrorCode::kCorruptFile;
  }
  for (size_t i = 0; i < jobs.size(); ++i) {
    EXPECT_TRUE(outputs[i].ends_with(guard));
    outputs[i].resize(jobs[i].output.size());
  }
  return is_damaged ? std::nullopt : std::optional(outputs);
}

void CheckRandomStreams(std::mt19937& random) {
  std::vector<std::string> texts(1 + random() % kInflateLanes);
  std::vector<std::string> inputs;
  for (std::string& text : texts) inputs.push_back(Deflate(text = RandomText(random), random));
  ASSERT_TRUE(Inflate(inputs, texts) == texts);

  for (int attempt = 0; attempt < 10; ++attempt) {
    std::vector<std::string> damaged = inputs;
    std::string& bytes = damaged[0];
    bytes[random() % std::min<size_t>(bytes.size(), 10 << 3 * (attempt % 5))] ^= 1 << random() % 8;
    if (attempt == 0) bytes.resize(random() % bytes.size());
    std::optional<std::vector<std::string>> expected;
    if (const auto text = ZlibInflate(bytes, texts[0].size())) expected.emplace(texts)[0] = *text;
    ASSERT_TRUE(Inflate(damaged, texts) == expected) << "attempt " << attempt;
  }
}

TEST(Inflate, AgreesWithZlibOnEachInstructionSet) {
  for (uint64_t round = 0; round < 300 && !HasFailure(); ++round) {
    SCOPED_TRACE(test::Seed(round));
    const test::InstructionSet instructions(round);
    std::mt19937 random(test::Seed(round));
    CheckRandomStreams(random);
  }
}

}  // namespace
}  // namespace skep
