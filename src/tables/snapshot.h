#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "common/settings.h"
#include "formats/file_format.h"

namespace roaring {
class Roaring64Map;
}

namespace skep {

struct Bucketing;

// How a group of files, such as a partition's, holds the table's columns.
struct FileLayout {
  enum class Match : uint8_t { kByName, kById };

  const FileFormat* format = nullptr;
  // `options.declared` has the columns as they were when the files were written.
  FormatOptions options;
  // One per column of the snapshot, with its type, but named and numbered at every depth as the
  // files have it. The entries of partition columns are not used.
  Schema stored;
  Match match = Match::kByName;
  // Whether a file's type that does not widen losslessly to the table's is an error, as in Delta.
  // Otherwise it is cast, as in Hive.
  bool strict_types = false;
};

// The deleted rows of one file. Safe on any thread.
class DeletedRows {
 public:
  virtual ~DeletedRows() = default;
  // Positions in the file, covering at least the section. Null when there are none.
  virtual std::shared_ptr<const roaring::Roaring64Map> InSection(const FileReader& file,
                                                                 size_t section) const = 0;
};

// What tells a row from all others of its partition: ROW__ID. In a Delta table, `write` numbers the
// snapshot's files and `row` is the position in the file.
struct RowId {
  int64_t write = 0;
  int32_t bucket = 0;
  int64_t row = 0;
};

// The identities of one file's rows. Safe on any thread.
class RowIds {
 public:
  // Consecutive rows whose identities differ only in `row`, which counts up.
  struct Run {
    int64_t first_position = 0;  // in the file
    int64_t count = 0;
    RowId first;
  };

  virtual ~RowIds() = default;
  // In order, and covering the section.
  virtual std::vector<Run> InSection(const FileReader& file, size_t section) const = 0;
};

// One file to read.
struct Split {
  FileStatus file;
  // Set when only this many leading bytes count, as in a file that is still being streamed to.
  std::optional<int64_t> readable_bytes;
  std::shared_ptr<const FileLayout> layout;
  // In the order of Snapshot::partition_columns().
  std::shared_ptr<const Row> partition_values;
  std::shared_ptr<const DeletedRows> deleted;
  // The count of live rows, when the table's own metadata has it exactly.
  std::optional<int64_t> rows;
  // For planning only: its share of the rows that the catalog's statistics count.
  std::optional<double> estimated_rows;
  // Set, by AssignBuckets, if its name says that it holds the rows of one bucket only.
  std::shared_ptr<const Bucketing> bucketing;
  int32_t bucket = 0;
  // Set if the snapshot has row ids.
  std::shared_ptr<const RowIds> row_ids;
};

// What a scan knows about the rows that it needs.
struct ScanFilter {
  // One per column of the snapshot, or empty.
  std::vector<Predicate> predicates;
  // If set, a partition that fails it need not be listed.
  std::function<bool(const Row& partition_values)> wants_partition;
};

// One unchanging state of a table. Safe on any thread.
class Snapshot {
 public:
  virtual ~Snapshot() = default;
  // All columns, partition columns too, in the order of SELECT *.
  virtual const Schema& schema() const = 0;
  // Positions in schema().
  virtual const std::vector<size_t>& partition_columns() const = 0;
  // May be called several times per query: for planning, then with run-time join filters.
  virtual std::vector<Split> Splits(const ScanFilter& filter) const = 0;
  // For a table that has no versions. The engine holds the result, which may be null, while it
  // plans a query; no commit happens meanwhile, so all that Splits lists is one state of the table.
  virtual std::unique_ptr<DirectoryLock> HoldStill() const { return nullptr; }
  // Whether a scan has the virtual column ROW__ID.
  virtual bool HasRowIds() const { return false; }
};

struct TimeTravel {
  std::optional<int64_t> version;
  std::optional<Int128> instant;
};

class Transaction;

// `catalog` and `transaction` must outlive the snapshot.
std::shared_ptr<const Snapshot> OpenTable(const Table& table, Catalog& catalog,
                                          Transaction& transaction, const Settings& settings,
                                          const TimeTravel& as_of = {});

// `kind` is the prefix of a query by path: delta, orc or parquet.
std::shared_ptr<const Snapshot> OpenPath(std::string_view kind, std::string_view path,
                                         const Settings& settings, const TimeTravel& as_of = {});

}  // namespace skep
