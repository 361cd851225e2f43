#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "common/parallel.h"
#include "engine/scan/scan_report.h"
#include "engine/scan/scan_scope.h"
#include "tables/column_adapter.h"

namespace skep {

// One column that a scan returns or filters on.
struct ScanColumn {
  size_t column = 0;  // in TableSource::columns()
  std::vector<FieldUse> uses;
  Predicate predicate;
};

// An open file, and how to get a scan's columns from it.
struct OpenFile {
  struct Source {
    enum class Kind : uint8_t { kConstant, kStored, kByteOffset, kRowId };

    Kind kind = Kind::kConstant;
    Value constant;
    // For a stored column.
    std::optional<ColumnAdapter> adapter;
    size_t request = 0;
  };

  // Where a sample ends: the rows of this section from this one on are left out.
  struct Cut {
    size_t section = 0;
    int64_t row = 0;
  };

  const Split* split = nullptr;
  std::shared_ptr<const FileReader> reader;
  const DeletedRows* deleted = nullptr;
  std::vector<ColumnRequest> requests;
  std::vector<Source> sources;   // one per ScanColumn
  std::vector<size_t> sections;  // those that the statistics do not rule out
  std::optional<Cut> cut;
};

struct SectionTask {
  std::shared_ptr<const OpenFile> file;
  size_t section = 0;
  size_t ordinal = 0;  // counts the tasks of the scan, in the order of their rows
};

// Hands a scan's sections to its threads in order, while they open the files ahead in parallel.
class SectionQueue {
 public:
  SectionQueue(std::vector<ScanColumn> columns, ScanWork work, std::shared_ptr<ScanReport> report);

  ScanReport& report() const { return *report_; }
  const std::vector<ScanColumn>& columns() const { return columns_; }
  int64_t total_bytes() const { return total_bytes_; }
  double FractionTaken() const;
  // Nothing when all are taken.
  std::optional<SectionTask> Take();

 private:
  struct Slot {
    std::shared_ptr<const OpenFile> file;
    std::exception_ptr failure;
  };

  OpenFile::Source SourceOf(const ScanColumn& column, OpenFile& file) const;
  std::shared_ptr<const OpenFile> Open(const Split& split) const;
  void CountAsRead(const Split& split);

  std::shared_ptr<ScanReport> report_;
  TableSource& table_;
  std::vector<ScanColumn> columns_;
  ScanWork work_;
  bool only_counts_ = false;  // every column is one value for a whole file
  // Enough to keep every thread busy, and few enough for a small limit on open files.
  size_t most_files_ahead_ = 4 + (2 * ProcessorCount());
  int64_t total_bytes_ = 0;
  std::atomic<int64_t> taken_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable opened_;
  std::deque<Slot> slots_;  // the files being opened or handed out, in order
  size_t next_split_ = 0;
  size_t next_section_ = 0;  // of the first slot
  size_t next_ordinal_ = 0;
};

}  // namespace skep
