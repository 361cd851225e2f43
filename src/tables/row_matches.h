#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "tables/row_rules.h"
#include "vector/chunk_writer.h"

namespace skep {

struct RemovedRows;

// The rows of a table that an UPDATE, DELETE or MERGE has met, as bitmaps of their identities.
class RowMatches {
 public:
  // Gives a writer for the rows to insert, or for the new versions of updated ones.
  using Opener = std::function<std::unique_ptr<ChunkWriter>(RowAction)>;

  // A new row has `width` columns.
  RowMatches(size_t width, Schema partition_columns);
  ~RowMatches();
  RowMatches(const RowMatches&) = delete;
  RowMatches& operator=(const RowMatches&) = delete;

  // One for each thread, for the rows of AnalyzeRowChange. `open` is called under a lock.
  std::unique_ptr<ChunkWriter> NewWriter(Opener open);

  // The rest is for when all writers are closed. Add takes what Encode gave in another process.
  std::string Encode() const;
  void Add(std::string_view encoded);
  // Moves the rows that go into `removed`, and returns whether any row was met more than once.
  bool Take(RemovedRows& removed);

 private:
  class Writer;
  struct Matches;

  size_t width_;
  Schema partition_columns_;
  std::mutex mutex_;
  std::unique_ptr<Matches> matches_;
};

}  // namespace skep
