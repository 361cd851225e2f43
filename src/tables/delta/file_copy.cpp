#include "tables/delta/file_copy.h"

#include <array>
#include <roaring/roaring64map.hh>

#include "common/error.h"

namespace skep::delta {
namespace {

using Offsets = std::array<uint32_t, kBatchRows>;

// The rows of the batch that are among the positions, or those that are not.
Selection SelectRows(const roaring::Roaring64Map& positions, bool listed, Batch batch,
                     Offsets& offsets) {
  const auto first = static_cast<uint64_t>(batch.first_row);
  std::array<bool, kBatchRows> is_listed{};
  if (auto next = positions.begin(); next.move_equalorlarger(first)) {
    for (const auto end = positions.end(); next != end && *next < first + batch.rows; ++next) {
      is_listed[*next - first] = true;
    }
  }
  size_t count = 0;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    offsets[count] = row;
    count += is_listed[row] == listed ? 1 : 0;
  }
  return {count == batch.rows ? nullptr : offsets.data(), count};
}

}  // namespace

template <typename Body>
void SourceFile::Reading(const Body& body) const {
  try {
    body();
  } catch (Error& error) {
    error.In(fmt::format("the rewrite of {}", split_.file.path));
    throw;
  }
}

SourceFile::SourceFile(const TableFiles& table, const Split& split, std::function<void()> check)
    : table_(table), split_(split), check_(std::move(check)) {
  const std::string& path = split.file.path;
  Reading([&] {
    file_ = ParquetFormat().Open(FileSystem::For(path).Open(path), table.layout->options);
  });
}

int64_t SourceFile::records() const {
  int64_t rows = 0;
  for (const Section& section : file_->sections()) rows += section.rows.value_or(0);
  return rows;
}

roaring::Roaring64Map SourceFile::Deleted() const {
  roaring::Roaring64Map deleted;
  if (!split_.deleted || file_->sections().empty()) return deleted;
  Reading([&] {
    if (const auto positions = split_.deleted->InSection(*file_, 0)) deleted = *positions;
  });
  return deleted;
}

void SourceFile::CopyOnly(const roaring::Roaring64Map& positions, ChunkWriter& writer) const {
  if (!positions.isEmpty()) Reading([&] { Copy(positions, true, writer); });
}

void SourceFile::CopyAllBut(const roaring::Roaring64Map& positions, ChunkWriter& writer) const {
  Reading([&] { Copy(positions, false, writer); });
}

void SourceFile::Copy(const roaring::Roaring64Map& positions, bool listed,
                      ChunkWriter& writer) const {
  const TableSchema& schema = table_.schema;
  std::vector<std::optional<FileColumn>> sources(schema.columns.size());
  std::vector<ColumnRequest> requests;
  duckdb::vector<duckdb::LogicalType> types;
  for (size_t column = 0; column < sources.size(); ++column) {
    types.push_back(PhysicalType(schema.columns[column].type));
    if (schema.IsPartitionColumn(column)) continue;
    std::optional<FileColumn>& source = sources[column];
    source = FindInFile(schema.partition_columns, column, {}, *table_.layout, *file_);
    if (source) requests.push_back({source->position, source->adapter.request_type()});
  }
  DataChunk chunk;
  chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
  Offsets offsets{};
  for (size_t section = 0; section < file_->sections().size(); ++section) {
    const std::unique_ptr<BatchReader> reader = file_->Read(section, requests);
    for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
      check_();
      const Selection rows = SelectRows(positions, listed, batch, offsets);
      if (rows.count == 0) continue;
      chunk.Reset();
      for (size_t column = 0, request = 0; column < sources.size(); ++column) {
        const std::optional<FileColumn>& source = sources[column];
        if (!source) {
          SetConstant({}, schema.columns[column].type, rows.count, chunk.data[column]);
        } else if (source->adapter.IsIdentity()) {
          reader->Read(request++, rows, chunk.data[column]);
        } else {
          Vector stored(PhysicalType(source->adapter.request_type()));
          reader->Read(request++, rows, stored);
          source->adapter.Convert(stored, rows.count, chunk.data[column]);
        }
      }
      chunk.SetCardinalityUnsafe(rows.count);
      writer.Write(chunk);
    }
  }
}

}  // namespace skep::delta
