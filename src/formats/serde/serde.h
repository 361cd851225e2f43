#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/buffer_pool.h"
#include "formats/file_format.h"

// A SerDe turns records into rows and back. How records lie in a file is its container's business:
// the lines of a text file, the values of a SequenceFile, or a script's input and output.
namespace skep {

inline constexpr size_t kMaxRecordBytes = size_t{1} << 30;

// At most kBatchRows records in one buffer, each of at most kMaxRecordBytes.
struct Records {
  PooledBytes buffer;
  std::vector<std::string_view> items;
};

// The records that end at the given offsets of `text`.
Records CopyRecords(std::string_view text, std::span<const size_t> ends);

// A record that does not hold what the table declares, though Hive reads it without complaint.
struct RecordFault {
  size_t record = 0;        // among those given to RowDecoder::Start
  std::string description;  // a sentence that follows the record's place
};

// For one thread.
class RowDecoder {
 public:
  virtual ~RowDecoder() = default;
  // Moves on to other records, which stay valid until the next call. It does no work yet.
  virtual void Start(const Records& records) = 0;
  // As BatchReader::Read.
  virtual void Read(size_t request, Selection rows, duckdb::Vector& out) = 0;
  // The earliest that Read has met since Start.
  virtual const RecordFault* FirstFault() const { return nullptr; }
};

// For one thread.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;
  // Moves on to a chunk of the declared columns, which stays valid until the next call.
  virtual void Start(duckdb::DataChunk& chunk) = 0;
  virtual void AppendRecord(size_t row, std::string& out) = 0;
  // A record that names the columns, for a table that skips header lines.
  virtual std::string Header() const { return {}; }
};

class SerDe {
 public:
  virtual ~SerDe() = default;
  virtual bool WritesText() const { return true; }
  // Requests are positions in `options.declared`.
  virtual std::unique_ptr<RowDecoder> Decoder(const FormatOptions& options,
                                              std::vector<ColumnRequest> requests) const = 0;
  // `in_lines` says that line breaks end the records.
  virtual std::unique_ptr<RowEncoder> Encoder(const FormatOptions& options,
                                              bool in_lines) const = 0;
};

const SerDe& LazySimpleSerDe();
const SerDe& MultiDelimitSerDe();
const SerDe& OpenCsvSerDe();
const SerDe& JsonSerDe();
const SerDe& RegexSerDe();
const SerDe& LazyBinarySerDe();

// A value that holds one of the table's separators or a line break cannot be read back, so writing
// it is an error unless this property is true. Hive writes it anyway.
inline constexpr std::string_view kAllowAmbiguousText = "skep.text.allow.ambiguous";

// If this property is true, a RecordFault in a text file is an error, and a line with too many or
// too few fields, or with an unknown JSON key, is one too.
inline constexpr std::string_view kStrictText = "skep.text.strict";

std::string DescribeUnparsed(std::string_view column, std::string_view text, const Type& type);

}  // namespace skep
