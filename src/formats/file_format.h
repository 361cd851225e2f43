#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/strings.h"
#include "filter/predicate.h"
#include "fs/file_system.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "vector/chunk_writer.h"

namespace duckdb {
class Vector;
}

// One file's bytes to and from column vectors. Partition columns, matching a file's columns to a
// table's, type changes, filters and deleted rows all belong to the scan, above the formats.
namespace skep {

class Kernel;

// The rows of a batch that are wanted: ascending offsets from its first row.
struct Selection {
  const uint32_t* offsets = nullptr;  // null when every row is wanted
  size_t count = 0;

  size_t operator[](size_t index) const { return offsets != nullptr ? offsets[index] : index; }
};

// One column of a file, or a part of it.
struct ColumnRequest {
  size_t column = 0;  // in FileReader::schema()
  // The column's own type, except that a struct at any depth may keep only some of its fields, at
  // least one, with their exact names and in the file's order.
  Type type;
  // Rows that fail it are not needed: the reader may leave them out, or return them.
  Predicate predicate;
};

// Consecutive rows of a file, at most kBatchRows.
struct Batch {
  int64_t first_row = 0;  // counted from the start of the file; from the section's in row formats
  size_t rows = 0;
};

// Reads one section on one thread, a column at a time, so that a column is decoded only for the
// rows that passed the filters on other columns.
class BatchReader {
 public:
  virtual ~BatchReader() = default;
  // Moves to the next rows that may satisfy the predicates; none are left when `rows` is 0.
  // Columns that were not read for a batch cost as little as possible: skipping is lazy.
  virtual Batch Next() = 0;
  // Decodes the selected rows (at least one) of a request into rows [0, rows.count) of `out`, and
  // sets its size. At most once per request and batch, in any order of requests. `out` comes as a
  // reset flat vector of kBatchRows rows. It may be made a dictionary vector; give the dictionary
  // an id (CreateReusableDictionary), and filters then run once per entry. `out` must hold a
  // reference to any memory that its strings point into.
  virtual void Read(size_t request, Selection rows, duckdb::Vector& out) = 0;
  // Whether several threads may call Read at once, for different requests.
  virtual bool ReadsColumnsApart() const { return false; }
  // Where in the file a row of the batch begins, or the block that holds it. Columnar formats have
  // no such place.
  virtual std::optional<int64_t> ByteOffset(size_t /*row*/) const { return std::nullopt; }
  // Set once a field has been read as NULL because it did not parse. It describes the first such
  // field for the user, which may take a pass over the file, and can outlive the reader.
  virtual std::function<std::string()> UnparsedField() const { return nullptr; }
};

// The unit of parallel work: an ORC stripe, a Parquet row group or a byte range of a row format.
struct Section {
  int64_t first_row = 0;
  std::optional<int64_t> rows;  // unknown in row formats
  int64_t bytes = 0;
};

// An open file with its metadata parsed. Safe on any thread; it outlives its batch readers.
class FileReader {
 public:
  virtual ~FileReader() = default;
  // Self-describing formats give the file's own columns, and row formats the declared ones. A
  // column that Hive has no type for is VOID here, and fails by name only when it is requested.
  virtual const Schema& schema() const = 0;
  // Whether columns match a table's by position: ORC's _colN names, or a property that says so.
  virtual bool MatchesByPosition() const = 0;
  virtual const std::vector<Section>& sections() const = 0;
  // Only what can be trusted, in the values that Read returns.
  virtual ColumnStatistics Statistics(size_t section, size_t column) const = 0;
  virtual std::unique_ptr<BatchReader> Read(size_t section,
                                            std::vector<ColumnRequest> requests) const = 0;
  // For a remote file: starts to fetch the bytes that Read will want, once it has read the
  // metadata that says where they are.
  virtual void Prefetch(size_t /*section*/, std::span<const ColumnRequest> /*requests*/,
                        FetchedBytes& /*held*/) const {}
};

struct FormatOptions {
  // The table's or partition's data columns, as they are named in files. Empty when a file is read
  // by path. A self-describing format uses them only to settle what the file leaves ambiguous.
  Schema declared;
  // Session settings, overlaid by SerDe, table and partition parameters.
  Properties properties;
  TimeZone zone;  // the session's
};

class FileFormat {
 public:
  virtual ~FileFormat() = default;
  virtual std::shared_ptr<const FileReader> Open(std::shared_ptr<const InputFile> file,
                                                 const FormatOptions& options) const = 0;
  // Writes the declared columns. Closing the writer closes the file.
  virtual std::unique_ptr<ChunkWriter> Create(std::unique_ptr<OutputFile> file,
                                              const FormatOptions& options) const = 0;
  // How Hive reads a file's primitive type as a table's other one. Null where that is a CAST.
  virtual std::shared_ptr<const Kernel> Conversion(const Type& from, const Type& to) const;
};

const FileFormat& OrcFormat();
const FileFormat& ParquetFormat();

}  // namespace skep
