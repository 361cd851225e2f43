#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "formats/hadoop_codec.h"
#include "formats/serde/serde.h"

namespace skep {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Cuts a stream into lines as Hadoop's LineRecordReader does: LF, CR and CRLF each end one, the
// last needs no end, and a UTF-8 byte order mark before the first is dropped.
class LineReader {
 public:
  struct Options {
    // Replaces the three usual line ends, unless it is empty.
    std::string delimiter;
    // The stream begins inside a file, so its first line belongs to the range before.
    bool starts_within_line = false;
    // Lines that start after this offset of the stream belong to the next range.
    int64_t last_start = std::numeric_limits<int64_t>::max();
  };

  LineReader(std::unique_ptr<ByteSource> source, Options options);

  // The next lines, at least one and at most `limit`; none at the end. Valid until the next call.
  const Records& Next(size_t limit);
  // Where in the stream one of those lines starts.
  int64_t OffsetOf(size_t line) const {
    return offset_ + (records_.items[line].data() - records_.buffer.get());
  }
  // Returns how many lines there were to skip.
  int64_t Skip(int64_t lines);

 private:
  void FindLines(size_t limit);
  void FindDelimited(size_t limit);
  // Takes the line that ends at `end`, and moves to `next`. False once no more are wanted.
  bool TakeLine(size_t end, size_t next, size_t limit);
  void Refill();
  bool PastRange() const { return offset_ + static_cast<int64_t>(start_) > options_.last_start; }

  std::unique_ptr<ByteSource> source_;
  Options options_;
  Records records_;
  int64_t offset_ = 0;  // of the buffer, in the stream
  size_t size_ = 0;
  size_t start_ = 0;  // of the next line, in the buffer
  bool at_end_ = false;
};

}  // namespace skep
