#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "common/parallel.h"
#include "engine/scan/scan_report.h"
#include "engine/scan/scan_request.h"
#include "fs/io_threads.h"
#include "tables/column_adapter.h"

namespace skep {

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
  std::optional<CachedReader> cached;
  const DeletedRows* deleted = nullptr;
  std::vector<ColumnRequest> requests;
  std::vector<Source> sources;   // one per ScanColumn
  std::vector<size_t> sections;  // those that the statistics do not rule out
  std::optional<Cut> cut;
};

// What has been fetched for one section of a remote file.
struct FetchedSection {
  FetchedBytes bytes;
  std::shared_ptr<const roaring::Roaring64Map> deleted;
  int64_t counted = 0;  // against the queue's limit, until the section is taken
  bool is_taken = false;
};

struct SectionTask {
  std::shared_ptr<const OpenFile> file;
  size_t section = 0;
  size_t ordinal = 0;  // counts the tasks of the scan, in the order of their rows
  std::shared_ptr<const FetchedSection> fetched;  // only held
};

bool AnyIsRemote(std::span<const Split> splits);

// Hands a scan's sections to its threads in order, while they open the files ahead in parallel.
// Remote files are opened on I/O threads instead, which also fetch the coming sections, up to
// `read_ahead_bytes` of them. A scan that may end early starts with fewer.
class SectionQueue {
 public:
  SectionQueue(std::vector<ScanColumn> columns, ScanWork work, std::shared_ptr<ScanReport> report,
               int64_t read_ahead_bytes, bool may_end_early);

  ScanReport& report() const { return *report_; }
  const std::vector<ScanColumn>& columns() const { return columns_; }
  int64_t total_bytes() const { return total_bytes_; }
  double FractionTaken() const;
  // How many threads are in a section. They keep it up themselves.
  std::atomic<size_t>& readers() { return readers_; }
  // Nothing when all are taken. It may first open many files to no end, so it heeds an interrupt.
  std::optional<SectionTask> Take(duckdb::ClientContext& context);
  // In place of Take: fetches the first sections, and holds them for a later queue of the scan.
  void StartEarly(int64_t most_bytes);

 private:
  struct Slot {
    std::shared_ptr<const OpenFile> file;
    std::exception_ptr failure;
    std::vector<std::shared_ptr<FetchedSection>> fetched;  // of its leading sections
  };

  OpenFile::Source SourceOf(const ScanColumn& column, OpenFile& file) const;
  std::shared_ptr<const OpenFile> Open(const Split& split) const;
  void CountAsRead(const Split& split);
  Slot TryToOpen(const Split& split) const;
  // These three are for the holder of the lock.
  void ReadAhead();
  void StartFetching(Slot& slot);
  std::shared_ptr<const FetchedSection> TakeFetched(Slot& slot, size_t position);
  void Fetch(const OpenFile& file, size_t position, FetchedSection& fetched);

  std::shared_ptr<ScanReport> report_;
  TableSource& table_;
  std::vector<ScanColumn> columns_;
  ScanWork work_;
  bool only_counts_ = false;  // every column is one value for a whole file
  // Enough to keep every thread busy, and few enough for a small limit on open files.
  size_t most_files_ahead_ = 4 + (2 * ProcessorCount());
  int64_t total_bytes_ = 0;
  std::atomic<int64_t> taken_bytes_ = 0;
  std::atomic<size_t> readers_ = 0;

  std::mutex mutex_;
  std::condition_variable opened_;
  std::deque<Slot> slots_;  // the files being opened or handed out, in order
  size_t next_split_ = 0;
  size_t next_section_ = 0;  // of the first slot
  size_t next_ordinal_ = 0;

  bool is_remote_ = false;
  int64_t read_ahead_bytes_ = 0;
  int64_t limit_ = 0;  // grows to the former as sections are taken
  int64_t bytes_ahead_ = 0;
  size_t fetching_ = 0;
  IoTasks tasks_;  // the last member, so that they end first
};

}  // namespace skep
