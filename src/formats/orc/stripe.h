#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/orc/file_tail.h"
#include "formats/orc/stream.h"
#include "types/time_zone.h"

namespace skep::orc_format {

enum class StreamKind : uint8_t {
  kPresent,
  kData,
  kLength,
  kDictionaryData,
  kDictionaryCount,
  kSecondary,
  kRowIndex,
  kBloomFilter,
  kBloomFilterUtf8,
};

struct Encoding {
  bool is_dictionary = false;
  bool is_rle_v2 = false;
  uint64_t dictionary_size = 0;
  uint64_t bloom_version = 0;
};

// One column's entry in the row index.
struct RowGroup {
  std::vector<uint64_t> positions;
  std::string_view statistics;
};

// Where one stripe's streams are, and how they are encoded. Each column is for one thread at a
// time.
class Stripe {
 public:
  // Reads the stripe's footer. `file` and `tail` must outlive the stripe.
  Stripe(const InputFile& file, const FileTail& tail, const StripeInfo& info, TimeZone reader_zone);

  const InputFile& file() const { return file_; }
  const FileTail& tail() const { return tail_; }
  uint64_t rows() const { return rows_; }
  const Encoding& encoding(uint32_t column) const { return columns_[column].encoding; }
  // The zone whose wall clock the stripe's timestamps show.
  TimeZone WriterZone() const;

  std::optional<ByteRange> Find(uint32_t column, StreamKind kind) const;
  // A missing stream is an empty one.
  Stream Open(uint32_t column, StreamKind kind) const;
  // For the streams that are opened from now on: few row groups will be read, far apart.
  void ExpectSparseReads() { is_sparse_ = true; }

  // One entry per row group, read on first use; none if the stripe has no whole index for it.
  const std::vector<RowGroup>& RowIndex(uint32_t column);

 private:
  struct ColumnStreams {
    Encoding encoding;
    std::array<std::optional<ByteRange>, static_cast<size_t>(StreamKind::kBloomFilterUtf8) + 1>
        streams;
    std::string index_bytes;
    std::optional<std::vector<RowGroup>> index;
  };

  void AddStream(std::string_view message, ByteRange& unassigned);

  const InputFile& file_;
  const FileTail& tail_;
  uint64_t rows_;
  TimeZone reader_zone_;
  std::string writer_zone_;
  std::vector<ColumnStreams> columns_;
  bool is_sparse_ = false;
};

}  // namespace skep::orc_format
