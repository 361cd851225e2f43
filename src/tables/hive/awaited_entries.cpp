#include "tables/hive/awaited_entries.h"

#include <algorithm>

#include "catalog/commit_marks.h"
#include "catalog/partition_names.h"
#include "fs/file_steps.h"
#include "tables/hive/record_file.h"
#include "tables/hive/staging.h"

namespace skep {
namespace {

std::string NotePath(std::string_view staging_folder) {
  return JoinPath(staging_folder, "awaited");
}

// A metastore may spell the rest in its own way.
std::string Essence(const Storage& storage) {
  return fmt::format("{} {} {} {}", storage.location, storage.input_format, storage.serde,
                     std::max(storage.bucket_count, 0));
}

int64_t IdentityOfMarks(Catalog& catalog) {
  const std::string folder = CommitMarks::Of(catalog).Warehouse();
  return static_cast<int64_t>(
      FileSystem::For(folder).Stat(folder).value_or(FileStatus()).generation);
}

}  // namespace

void NoteAwaitedEntries(std::string_view staging_folder, const Table& table,
                        std::span<const Partition* const> partitions, Catalog& catalog) {
  PrepareFolder(CommitMarks::Of(catalog).Warehouse());
  RecordWriter out(staging_folder);
  out.AddNumber(IdentityOfMarks(catalog));
  out.Add(table.database);
  out.Add(table.name);
  out.Add(Essence(table.storage));
  for (const Partition* partition : partitions) {
    out.Add(PartitionName(table.partition_columns, partition->values));
    out.Add(Essence(partition->storage));
  }
  WriteWholeFile(NotePath(staging_folder), out.text());
}

bool HasAwaitedEntries(std::string_view staging_folder, Catalog& catalog) {
  RecordReader in(staging_folder, NotePath(staging_folder));
  if (!in.found() || in.TakeNumber() == IdentityOfMarks(catalog)) return false;
  const std::string database = in.Take();
  const std::optional<Table> table = catalog.FindTable(database, in.Take());
  if (!table || Essence(table->storage) != in.Take()) return false;
  std::vector<PartitionValues> values;
  std::vector<std::string> essences;
  while (!in.AtEnd()) {
    values.push_back(ParsePartitionName(in.Take()));
    essences.push_back(in.Take());
    if (values.back().size() != table->partition_columns.size()) return false;
  }
  return values.empty() ||
         std::ranges::equal(catalog.FindPartitions(*table, values), essences, {},
                            [](const Partition& partition) { return Essence(partition.storage); });
}

}  // namespace skep
