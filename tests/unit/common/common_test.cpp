#include <gtest/gtest.h>

#include "common/error.h"
#include "common/parallel.h"
#include "common/settings.h"

namespace skep {
namespace {

TEST(Error, SaysWhatThenWhereThenTheRemedy) {
  Error error(ErrorCode::kCorruptFile, "{} bytes are missing", 3);
  error.Remedy("Restore it.").In("file /a").In("table t");
  EXPECT_STREQ(error.what(), "3 bytes are missing (in file /a, table t). Restore it.");
}

TEST(Settings, SizesHaveUnitsAndNeverOverflow) {
  const auto bytes = [](const char* text) {
    Settings settings;
    settings.Set("size", text);
    return settings.GetBytes("size", 0);
  };
  EXPECT_EQ(bytes("512m"), 512 << 20);
  EXPECT_EQ(bytes(" 4 GiB"), int64_t{4} << 30);
  for (const char* text : {"", "-1", "1x", "1.5g", "9000000p"}) EXPECT_THROW(bytes(text), Error);
}

TEST(Strings, OnlyANearNameIsSuggested) {
  const std::vector<std::string> names{"orders", "price"};
  EXPECT_EQ(SuggestName("PRIEC", names), "Did you mean 'price'?");
  EXPECT_EQ(SuggestName("total", names), "");
}

TEST(ParallelFor, RethrowsTheFailureOfTheLowestIndex) {
  const auto body = [](size_t index) {
    if (index >= 7) throw Error(ErrorCode::kInternal, "{}", index);
  };
  try {
    ParallelFor(100, body, 4);
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "7");
  }
}

}  // namespace
}  // namespace skep
