#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tables/snapshot.h"

namespace skep {

// A snapshot reduced to the files that one scan wants, which needs no catalog and no log.
struct ListedFiles {
  Schema schema;
  std::vector<size_t> partition_columns;
  bool has_row_ids = false;
  std::vector<Split> splits;
};

std::shared_ptr<const Snapshot> SnapshotOf(ListedFiles files);

// Whether another process could read them: not so for data in memory, for CSV and JSON by path,
// and for a change feed.
bool CanTravel(const ListedFiles& files);

// The bytes have each file's format, deletes and valid write ids, and the session's settings.
std::string EncodeFiles(const ListedFiles& files);
ListedFiles DecodeFiles(std::string_view bytes);

}  // namespace skep
