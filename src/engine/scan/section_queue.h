#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/scan/table_source.h"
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
  // A column is either decoded by a request, or one value for the whole file.
  struct Source {
    std::optional<ColumnAdapter> adapter;
    size_t request = 0;
    Value constant;
  };

  const Split* split = nullptr;
  std::shared_ptr<const FileReader> reader;
  std::vector<ColumnRequest> requests;
  std::vector<Source> sources;   // one per ScanColumn
  std::vector<size_t> sections;  // those that the statistics do not rule out
};

struct SectionTask {
  std::shared_ptr<const OpenFile> file;
  size_t section = 0;
  size_t ordinal = 0;  // counts the tasks of the scan, in the order of their rows
};

// Hands a scan's sections to its threads in order, while they open the files ahead in parallel.
class SectionQueue {
 public:
  SectionQueue(TableSource& table, std::vector<ScanColumn> columns, std::vector<Split> splits);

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

  std::shared_ptr<const OpenFile> Open(const Split& split) const;

  TableSource& table_;
  std::vector<ScanColumn> columns_;
  std::vector<Split> splits_;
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
