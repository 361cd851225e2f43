#include "tables/delta/optimize.h"

#include <roaring/roaring64map.hh>

#include "common/error.h"
#include "common/parallel.h"
#include "tables/delta/file_copy.h"
#include "tables/delta/row_removal.h"
#include "tables/delta/table_features.h"

namespace skep::delta {
namespace {

// Files of one partition that become one.
struct Bin {
  std::vector<const Split*> files;
  int64_t bytes = 0;
};

// Files stay in the order of the log, in which neighbours tend to have similar values.
std::vector<Bin> FillBins(std::span<const Split> splits, int64_t target_bytes) {
  std::vector<Bin> bins;
  std::map<Row, size_t> last_bin;
  for (const Split& split : splits) {
    if (split.file.size >= target_bytes && !split.deleted) continue;
    const auto [last, is_first] = last_bin.try_emplace(*split.partition_values);
    if (is_first || bins[last->second].bytes + split.file.size > target_bytes) {
      last->second = bins.size();
      bins.emplace_back();
    }
    bins[last->second].files.push_back(&split);
    bins[last->second].bytes += split.file.size;
  }
  std::erase_if(bins,
                [](const Bin& bin) { return bin.files.size() == 1 && !bin.files[0]->deleted; });
  return bins;
}

void RemoveRearranged(std::span<const Split* const> old_files, const NewFiles& files,
                      Revision& revision) {
  std::unordered_set<std::string> paths;
  for (const Split* split : old_files) {
    paths.insert(split->file.path);
    revision.Count("numRemovedBytes", split->file.size);
  }
  RemoveFiles(paths, /*data_change=*/false, revision);
  revision.Count("numAddedFiles", files.files());
  revision.Count("numAddedBytes", files.bytes());
}

}  // namespace

void JoinSmallFiles(std::function<bool(const Row&)> test, Revision& revision,
                    const std::function<void()>& check) {
  const TableFiles& table = revision.table();
  NewFiles files(revision, NewFiles::Kind::kRearranged);
  const std::vector<Split> splits = SelectFiles(table, {.wants_partition = std::move(test)});
  const std::vector<Bin> bins =
      FillBins(splits, TargetFileBytes(revision.base().metadata.configuration));
  const auto join = [&](size_t index) {
    const auto writer = files.NewCopyWriter(*bins[index].files[0]->partition_values);
    for (const Split* split : bins[index].files) {
      const SourceFile source(table, *split, check);
      source.CopyAllBut(source.Deleted(), *writer);
    }
    writer->Close();
  };
  ParallelFor(bins.size(), join, table.threads);
  files.Finish(check);
  std::vector<const Split*> old_files;
  for (const Bin& bin : bins) old_files.insert(old_files.end(), bin.files.begin(), bin.files.end());
  RemoveRearranged(old_files, files, revision);
}

void ReplacePartitions(NewFiles& files, Revision& revision, const std::function<void()>& check) {
  files.Finish(check);
  const std::vector<Row> written = files.partitions();
  const auto was_written = [&](const Row& values) {
    return std::binary_search(written.begin(), written.end(), values);
  };
  const std::vector<Split> splits = SelectFiles(revision.table(), {.wants_partition = was_written});
  std::vector<const Split*> old_files;
  int64_t rows = 0;
  for (const Split& split : splits) {
    old_files.push_back(&split);
    const SourceFile source(revision.table(), split, check);
    rows += source.records() - static_cast<int64_t>(source.Deleted().cardinality());
  }
  if (rows != files.copied_rows()) {
    throw Error(ErrorCode::kSemantic,
                "OPTIMIZE must take whole partitions, but its WHERE kept {} of their {} rows",
                files.copied_rows(), rows);
  }
  RemoveRearranged(old_files, files, revision);
}

}  // namespace skep::delta
