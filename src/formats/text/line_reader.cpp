#include "formats/text/line_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/error.h"
#include "formats/serde/byte_mask.h"
#include "vector/physical.h"

namespace skep {
namespace {

// Small enough to stay in a core's cache from the read until its last column is parsed.
constexpr size_t kBlockBytes = size_t{256} << 10;

}  // namespace

LineReader::LineReader(std::unique_ptr<ByteSource> source, Options options)
    : source_(std::move(source)), options_(std::move(options)) {
  Refill();
  const std::string_view head(records_.buffer.get(), size_);
  if (!options_.starts_within_line && head.starts_with(kByteOrderMark)) {
    start_ = kByteOrderMark.size();
  }
}

const Records& LineReader::Next(size_t limit) {
  records_.items.clear();
  while (!PastRange()) {
    if (options_.delimiter.empty()) {
      FindLines(limit);
    } else {
      FindDelimited(limit);
    }
    if (!records_.items.empty() || PastRange()) break;
    if (at_end_) {
      if (start_ < size_) TakeLine(size_, size_, limit);
      break;
    }
    // All that was read is part of an earlier range's line, and need not be kept.
    if (options_.starts_within_line && size_ > start_) start_ = size_ - 1;
    Refill();
  }
  return records_;
}

int64_t LineReader::Skip(int64_t lines) {
  int64_t skipped = 0;
  while (skipped < lines && !Next(std::min<int64_t>(lines - skipped, kBatchRows)).items.empty()) {
    skipped += std::ssize(records_.items);
  }
  return skipped;
}

inline bool LineReader::TakeLine(size_t end, size_t next, size_t limit) {
  if (!std::exchange(options_.starts_within_line, false)) {
    records_.items.emplace_back(records_.buffer.get() + start_, end - start_);
  }
  start_ = next;
  return records_.items.size() < limit && !PastRange();
}

void LineReader::FindLines(size_t limit) {
  const char* text = records_.buffer.get();
  const size_t size = size_;
  for (size_t block = start_; block < size; block += kMaskBytes) {
    uint64_t mask = MaskOf(text + block, '\n', '\r') & LowBits(size - block);
    for (; mask != 0; mask &= mask - 1) {
      const size_t end = block + std::countr_zero(mask);
      size_t next = end + 1;
      if (end < start_) continue;  // the second byte of a CRLF
      if (text[end] == '\r') {
        if (next == size && !at_end_) return;
        if (next < size && text[next] == '\n') ++next;
      }
      if (!TakeLine(end, next, limit)) return;
    }
  }
}

void LineReader::FindDelimited(size_t limit) {
  const std::string_view text(records_.buffer.get(), size_);
  size_t end = 0;
  do {
    end = text.find(options_.delimiter, start_);
  } while (end != std::string_view::npos && TakeLine(end, end + options_.delimiter.size(), limit));
}

// Vectors may still point into the old buffer, so the unfinished line moves to a new one. For a
// long line the buffer doubles, which keeps the time linear.
void LineReader::Refill() {
  const size_t kept = size_ - start_;
  if (kept >= kMaxRecordBytes) {
    throw Error(ErrorCode::kLimitExceeded, "A line is longer than {} bytes", kMaxRecordBytes);
  }
  const size_t capacity = std::clamp(2 * kept, kBlockBytes, kMaxRecordBytes);
  PooledBytes buffer = AllocatePooled(capacity);
  if (kept > 0) std::memcpy(buffer.get(), records_.buffer.get() + start_, kept);
  size_ = kept + source_->Read({buffer.get() + kept, capacity - kept});
  at_end_ = size_ < capacity;
  offset_ += static_cast<int64_t>(std::exchange(start_, 0));
  records_.buffer = std::move(buffer);
}

}  // namespace skep
