#include "tables/hive/basic_statistics.h"

#include "catalog/ddl_time.h"
#include "catalog/statistic_keys.h"
#include "tables/hive/buckets.h"
#include "tables/hive/commit_records.h"
#include "types/number_text.h"

namespace skep {
namespace {

int64_t TotalSize(std::span<const FileStatus> files) {
  int64_t bytes = 0;
  for (const FileStatus& file : files) bytes += file.size;
  return bytes;
}

}  // namespace

bool IsBookkeepingParameter(std::string_view key) {
  return IsStatisticOrTime(key) || key == kWrittenBuckets || key == kCommitProperty;
}

std::optional<int64_t> KnownRowCount(const Properties& parameters,
                                     std::span<const FileStatus> files) {
  if (TotalSize(files) == 0) return 0;
  const auto number = [&](std::string_view key) {
    return ParseInteger(Lookup(parameters, key).value_or(""));
  };
  const std::string_view accuracy = Lookup(parameters, kAccuracy).value_or("");
  if (accuracy.find(R"("BASIC_STATS":"true")") == std::string_view::npos ||
      number("numFiles") != std::ssize(files) || number("totalSize") != TotalSize(files)) {
    return std::nullopt;
  }
  return number("numRows");
}

std::optional<double> RowsPerByte(const Properties& parameters, std::span<const FileStatus> files) {
  const auto rows = ParseInteger(Lookup(parameters, "numRows").value_or(""));
  const auto bytes = ParseInteger(Lookup(parameters, "totalSize").value_or(""));
  const int64_t size = TotalSize(files);
  if (!rows || *rows <= 0 || size == 0 || bytes.value_or(size) != size) return std::nullopt;
  return static_cast<double>(*rows) / static_cast<double>(size);
}

void RecordStatistics(std::span<const FileStatus> files, std::optional<int64_t> rows,
                      Properties& parameters) {
  parameters["numFiles"] = std::to_string(files.size());
  parameters["totalSize"] = std::to_string(TotalSize(files));
  Touch(parameters);
  for (const char* key : {kAccuracy, "numRows", "rawDataSize"}) parameters.erase(key);
  if (!rows) return;
  parameters[kAccuracy] = R"({"BASIC_STATS":"true"})";
  parameters["numRows"] = std::to_string(*rows);
  if (*rows == 0) parameters["rawDataSize"] = "0";
}

void ForgetStatistics(const Table& table, Catalog& catalog) {
  ForgetStatistics(table, catalog.ListPartitions(table), catalog);
}

void ForgetStatistics(const Table& table, std::vector<Partition> partitions, Catalog& catalog) {
  if (!table.partition_columns.empty()) {
    for (Partition& partition : partitions) partition.parameters.erase(kAccuracy);
    catalog.PutPartitions(table, partitions);
  } else if (auto current = catalog.FindTable(table.database, table.name)) {
    current->parameters.erase(kAccuracy);
    catalog.AlterTable(table.database, table.name, *current);
  }
}

}  // namespace skep
