#include "cluster/blocks.h"

#include <gtest/gtest.h>

#include "common/error.h"

namespace skep::cluster {
namespace {

// The block in which a new attempt of a task ends.
std::string EndingOf(size_t stage, size_t task, const Ending& ending) {
  std::string sent;
  Outbox(stage, task, [&](size_t /*partition*/, std::string block) {
    sent = std::move(block);
  }).Send(0, ending);
  return sent;
}

Origins OriginsOf(const std::vector<std::string>& blocks) {
  Inbox inbox({});
  for (const std::string& block : blocks) inbox.Add(block);
  return inbox.origins();
}

// Stage 0 has two tasks, of which the second is run again before the last task of stage 1 reads it.
bool IsMixedAfterRetry(bool is_repeatable) {
  const Ending ending{.is_repeatable = is_repeatable};
  const std::string first = EndingOf(0, 0, ending);
  return OriginsOf({EndingOf(1, 0, {.origins = OriginsOf({first, EndingOf(0, 1, ending)})}),
                    EndingOf(1, 1, {.origins = OriginsOf({first, EndingOf(0, 1, ending)})})})
      .are_mixed;
}

TEST(Blocks, OnlyTheRetryOfAStageThatIsNotRepeatableSpoilsAResult) {
  EXPECT_FALSE(IsMixedAfterRetry(/*is_repeatable=*/true));
  EXPECT_TRUE(IsMixedAfterRetry(/*is_repeatable=*/false));
}

TEST(Blocks, ReadersOfTheSameAttemptsAgreeInAnyOrder) {
  const std::string first = EndingOf(0, 0, {.is_repeatable = false});
  const std::string second = EndingOf(0, 1, {.is_repeatable = false});
  EXPECT_FALSE(OriginsOf({EndingOf(1, 0, {.origins = OriginsOf({first, second})}),
                          EndingOf(1, 1, {.origins = OriginsOf({second, first})})})
                   .are_mixed);
}

TEST(Blocks, BlocksOfTwoAttemptsOfOneTaskDoNotMakeOneResult) {
  EXPECT_TRUE(OriginsOf({EndingOf(0, 0, {}), EndingOf(0, 0, {})}).are_mixed);
}

TEST(Blocks, ATaskThatIsNotHeardFromIsAnError) {
  Inbox inbox({});
  inbox.Expect(0, {{"n", TypeKind::kInt}}, 2);
  inbox.Add(EndingOf(0, 1, {}));
  EXPECT_THROW(inbox.Take(0), Error);
  inbox.Add(EndingOf(0, 0, {}));
  EXPECT_TRUE(inbox.Take(0).empty());
}

}  // namespace
}  // namespace skep::cluster
