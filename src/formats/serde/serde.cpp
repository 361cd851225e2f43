#include "formats/serde/serde.h"

#include "common/error.h"

namespace skep {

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
