#include "formats/serde/serde.h"

#include "common/error.h"
#include "types/utf8.h"

namespace skep {

std::string DescribeUnparsed(std::string_view column, std::string_view text, const Type& type) {
  constexpr size_t kShownCharacters = 60;
  const std::string_view shown = Utf8Prefix(text, kShownCharacters);
  return fmt::format("column {}: {:?}{} is not a valid {}.", column, shown,
                     shown.size() < text.size() ? "..." : "", ToUpper(type.ToString()));
}

Records CopyRecords(std::string_view text, std::span<const size_t> ends) {
  if (text.size() > kMaxRecordBytes) {
    throw Error(ErrorCode::kLimitExceeded, "A batch of records has more than {} bytes",
                kMaxRecordBytes);
  }
  Records records{.buffer = AllocatePooled(text.size())};
  text.copy(records.buffer.get(), text.size());
  size_t begin = 0;
  for (const size_t end : ends) {
    records.items.emplace_back(records.buffer.get() + begin, end - begin);
    begin = end;
  }
  return records;
}

}  // namespace skep
