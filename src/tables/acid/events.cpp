#include "tables/acid/events.h"

#include <limits>

#include "common/error.h"
#include "fs/file_prefix.h"
#include "vector/physical.h"

namespace skep::acid {
namespace {

using duckdb::FlatVector;
using orc_format::EventColumn;

void VisitRuns(const DataChunk& events, Batch batch,
               const std::function<void(const EventRun&)>& visit) {
  const auto* operations = FlatVector::GetData<int32_t>(events.data[EventColumn::kOperation]);
  const auto* writes = FlatVector::GetData<int64_t>(events.data[EventColumn::kOriginalTransaction]);
  const auto* buckets = FlatVector::GetData<int32_t>(events.data[EventColumn::kBucket]);
  const auto* row_ids = FlatVector::GetData<int64_t>(events.data[EventColumn::kRowId]);
  const auto* currents =
      FlatVector::GetData<int64_t>(events.data[EventColumn::kCurrentTransaction]);
  for (size_t first = 0, end = 1; first < batch.rows; first = end++) {
    if (row_ids[first] < 0 || row_ids[first] > std::numeric_limits<int64_t>::max() / 2) {
      throw Error(ErrorCode::kCorruptFile, "An ACID event has the row id {}", row_ids[first]);
    }
    while (end < batch.rows && row_ids[end] == row_ids[end - 1] + 1 &&
           writes[end] == writes[first] && buckets[end] == buckets[first] &&
           currents[end] == currents[first] && operations[end] == operations[first]) {
      ++end;
    }
    visit({.first_position = batch.first_row + static_cast<int64_t>(first),
           .count = static_cast<int64_t>(end - first),
           .operation = operations[first],
           .writer = {writes[first], buckets[first]},
           .first_row_id = row_ids[first],
           .current_write = currents[first]});
  }
}

}  // namespace

std::shared_ptr<const orc_format::OrcFile> OpenBucketFile(const BucketFile& file) {
  const std::string& path = file.status.path;
  std::shared_ptr<const InputFile> input = FileSystem::For(path).Open(path);
  if (file.readable_bytes) input = FilePrefix(std::move(input), *file.readable_bytes);
  try {
    return std::make_shared<orc_format::OrcFile>(std::move(input), FormatOptions{});
  } catch (Error& error) {
    error.In("file " + path);
    throw;
  }
}

void ForEachEventRun(const orc_format::OrcFile& file, size_t section,
                     const std::function<void(const EventRun&)>& visit) {
  const orc_format::OrcFile events = file.Events();
  std::vector<ColumnRequest> requests;
  duckdb::vector<duckdb::LogicalType> types;
  for (const Field& field : events.schema()) {
    requests.push_back({.column = requests.size(), .type = field.type});
    types.push_back(PhysicalType(field.type));
  }
  DataChunk chunk;
  chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
  const std::unique_ptr<BatchReader> reader = events.Read(section, std::move(requests));
  for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
    chunk.Reset();
    for (size_t column = 0; column < types.size(); ++column) {
      reader->Read(column, {.count = batch.rows}, chunk.data[column]);
      if (FlatVector::Validity(chunk.data[column]).CanHaveNull()) {
        throw Error(ErrorCode::kCorruptFile, "The {} of an ACID event is NULL",
                    events.schema()[column].name);
      }
    }
    VisitRuns(chunk, batch, visit);
  }
}

}  // namespace skep::acid
