#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tables/delta/revision.h"
#include "tables/delta/written_values.h"

namespace skep {
class FileRouter;
struct TaskReport;
}  // namespace skep

namespace skep::delta {

// How Parquet files with these columns are written for the table.
FormatOptions WriterOptions(const Metadata& metadata, const Settings& settings, Schema columns);

// The Parquet files of one kind that a revision adds. Writers take rows of all the table's columns,
// and must not outlive this. Safe on any thread.
class NewFiles {
 public:
  enum class Kind : uint8_t {
    kData,
    kRearranged,  // rows that the table has, in other files
    kChanges,     // of the change feed, whose writers each have a change type
  };

  NewFiles(Revision& revision, Kind kind);
  ~NewFiles();
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;

  // For the rows of any partitions. One for each thread.
  std::unique_ptr<ChunkWriter> NewWriter(std::string_view change_type = {});
  // For rows of one partition that are copied from the table, in files of their own.
  std::unique_ptr<ChunkWriter> NewCopyWriter(const Row& partition,
                                             std::string_view change_type = {});

  // Once all writers are closed: completes the files, and adds their actions to the revision.
  void Finish(const std::function<void()>& check);

  // In place of Finish, for a task whose revision has its attempt's folder as the root.
  TaskReport Report(const std::function<void()>& check);
  // Takes such files as its own.
  void Adopt(const TaskReport& report);

  // These hold after Finish.
  std::vector<Row> partitions() const;
  int64_t files() const { return files_; }
  int64_t bytes() const { return bytes_; }
  int64_t new_rows() const { return new_rows_; }
  int64_t copied_rows() const { return copied_rows_; }

 private:
  class PartitionFiles;
  class FileWriter;

  Schema PartitionColumns() const;
  PartitionFiles& PartitionOf(const Row& values);

  Revision& revision_;
  Kind kind_;
  std::vector<size_t> positions_;  // of the written columns among the table's
  std::vector<WrittenColumn> columns_;
  std::shared_ptr<const FormatOptions> options_;
  int64_t target_bytes_;
  std::mutex mutex_;
  std::map<Row, std::unique_ptr<PartitionFiles>> partitions_;
  std::unique_ptr<FileRouter> router_;
  int64_t files_ = 0;
  int64_t bytes_ = 0;
  int64_t new_rows_ = 0;
  int64_t copied_rows_ = 0;
};

}  // namespace skep::delta
