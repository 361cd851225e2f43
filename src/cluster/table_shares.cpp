#include "cluster/table_shares.h"

#include <algorithm>
#include <cmath>

#include "cluster/slot.h"
#include "tables/file_piece.h"

namespace skep::cluster {
namespace {

// A file is not divided if it has less than this of a task's bytes.
constexpr double kLeastShareDivided = 0.125;

std::vector<ListedFiles> EmptyShares(const ListedFiles& files, size_t tasks) {
  return {tasks, {files.schema, files.partition_columns, files.has_row_ids}};
}

int64_t WeightOf(const Split& split) { return std::max<int64_t>(split.file.size, 1); }

Split PieceOf(Split split, double from, double to) {
  split.deleted = std::make_shared<FilePiece>(from, to, split.deleted);
  if (split.rows) split.estimated_rows = static_cast<double>(*split.rows);
  if (split.estimated_rows) *split.estimated_rows *= to - from;
  split.rows.reset();
  return split;
}

}  // namespace

std::vector<std::unique_ptr<DirectoryLock>> HoldTablesStill(const plan::Node& plan) {
  std::set<const Snapshot*> held;
  std::vector<std::unique_ptr<DirectoryLock>> holds;
  ForEachNode(plan, [&](const plan::Node& node) {
    const auto* scan = std::get_if<plan::Scan>(&node.op);
    if (scan != nullptr && held.insert(scan->snapshot.get()).second) {
      holds.push_back(scan->snapshot->HoldStill());
    }
  });
  return holds;
}

ListedFiles FilesOf(const plan::Scan& scan, std::vector<Split> splits) {
  const Snapshot& table = *scan.snapshot;
  return {table.schema(), table.partition_columns(), table.HasRowIds(), std::move(splits)};
}

plan::NodePtr ScanOfSlot(const plan::Node& scan, size_t slot) {
  const auto& original = std::get<plan::Scan>(scan.op);
  return plan::MakeNode(plan::Scan{.table = original.table,
                                   .snapshot = std::make_shared<Slot>(slot),
                                   .distinct_counts = original.distinct_counts},
                        {}, scan.columns);
}

int64_t BytesOf(const ListedFiles& files) {
  int64_t bytes = 0;
  for (const Split& split : files.splits) bytes += WeightOf(split);
  return bytes;
}

std::vector<ListedFiles> DivideByBytes(const ListedFiles& files, size_t tasks) {
  std::vector<ListedFiles> shares = EmptyShares(files, tasks);
  const double share_bytes = static_cast<double>(BytesOf(files)) / static_cast<double>(tasks);
  const auto task_at = [&](double place) {
    return std::min(static_cast<size_t>(place), tasks - 1);
  };
  // In shares: task n takes what lies from n to n + 1.
  double start = 0;
  for (const Split& split : files.splits) {
    const double length = static_cast<double>(WeightOf(split)) / share_bytes;
    const size_t first = task_at(start);
    const size_t last = task_at(start + length);
    if (first == last || length < kLeastShareDivided) {
      shares[task_at(start + (length / 2))].splits.push_back(split);
    } else {
      double from = 0;
      for (size_t task = first; task <= last; ++task) {
        const double to =
            task == last ? 1 : std::min(1.0, (static_cast<double>(task + 1) - start) / length);
        if (to > from) shares[task].splits.push_back(PieceOf(split, from, to));
        from = to;
      }
    }
    start += length;
  }
  return shares;
}

std::vector<ListedFiles> DivideByBuckets(const ListedFiles& files, int32_t buckets, size_t tasks) {
  std::vector<ListedFiles> shares = EmptyShares(files, tasks);
  for (const Split& split : files.splits) {
    shares[static_cast<size_t>(split.bucket % buckets) % tasks].splits.push_back(split);
  }
  return shares;
}

}  // namespace skep::cluster
