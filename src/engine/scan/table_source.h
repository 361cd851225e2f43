#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/error.h"
#include "plan/node.h"

namespace skep {

// One table as one query reads it, however many times. Safe on any thread.
class TableSource {
 public:
  // For EXPLAIN ANALYZE.
  struct Counters {
    std::atomic<int64_t> files = 0;
    std::atomic<int64_t> sections_read = 0;
    std::atomic<int64_t> sections_skipped = 0;
    std::atomic<int64_t> rows_decoded = 0;
    std::atomic<int64_t> rows_returned = 0;
  };

  explicit TableSource(const plan::Scan& scan);

  const std::string& name() const { return name_; }
  const Snapshot& snapshot() const { return *snapshot_; }
  // The snapshot's columns, then the name of the row's file.
  const Schema& columns() const { return columns_; }
  size_t file_name_column() const { return columns_.size() - 1; }
  // The column's position among the partition columns, if it is one.
  std::optional<size_t> PartitionPosition(size_t column) const;
  Counters& counters() { return counters_; }

  // With `keep`, the file stays open for the rest of the query, so its footer is parsed once.
  std::shared_ptr<const FileReader> Open(const Split& split, bool keep);

  // Of the fields that did not parse, the one in the earliest section is kept.
  void NoteUnparsedField(size_t section_ordinal, std::function<std::string()> describe);
  std::optional<std::string> UnparsedField();

  // Runs `body`, adding the table and the file to its error.
  template <typename Body>
  decltype(auto) Reading(const Split& split, Body&& body) const {
    try {
      return body();
    } catch (Error& error) {
      Locate(split, error);
      throw;
    }
  }

 private:
  void Locate(const Split& split, Error& error) const;

  std::string name_;
  std::shared_ptr<const Snapshot> snapshot_;
  Schema columns_;
  Counters counters_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::shared_ptr<const FileLayout>>,
           std::shared_ptr<const FileReader>>
      kept_;
  size_t unparsed_ordinal_ = 0;
  std::function<std::string()> describe_unparsed_;
};

}  // namespace skep
