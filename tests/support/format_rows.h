#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "common/error.h"
#include "formats/file_format.h"
#include "types/value_text.h"
#include "vector/physical.h"

// Rows to and from the bytes of a file, for tests of formats and tables.
namespace skep::test {

class BytesFile : public InputFile {
 public:
  explicit BytesFile(std::string bytes) : bytes_(std::move(bytes)) {}

  const std::string& path() const override { return path_; }
  int64_t size() const override { return std::ssize(bytes_); }
  void ReadAt(int64_t offset, std::span<char> out) const override {
    if (offset < 0 || offset + std::ssize(out) > size()) {
      throw Error(ErrorCode::kCorruptFile, "A read lies outside the file");
    }
    bytes_.copy(out.data(), out.size(), offset);
    bytes_read_ += out.size();
  }
  size_t bytes_read() const { return bytes_read_; }

 private:
  std::string path_ = "test";
  std::string bytes_;
  mutable size_t bytes_read_ = 0;
};

class BytesOutput : public OutputFile {
 public:
  explicit BytesOutput(std::string& bytes) : bytes_(bytes) {}

  const std::string& path() const override { return path_; }
  void Append(std::string_view bytes) override { bytes_ += bytes; }
  void Close() override {}

 private:
  std::string path_ = "test";
  std::string& bytes_;
};

// Closes the writer.
inline void WriteRows(ChunkWriter& writer, const Schema& columns, const std::vector<Row>& rows) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const Field& field : columns) types.push_back(PhysicalType(field.type));
  for (size_t first = 0; first < rows.size(); first += kBatchRows) {
    const size_t count = std::min<size_t>(kBatchRows, rows.size() - first);
    DataChunk chunk;
    chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
    for (size_t column = 0; column < types.size(); ++column) {
      for (size_t row = 0; row < count; ++row) {
        WriteValue(rows[first + row][column], columns[column].type, row, chunk.data[column]);
      }
    }
    chunk.SetChildCardinality(count);
    writer.Write(chunk);
  }
  writer.Close();
}

inline std::string WriteRows(const FileFormat& format, const FormatOptions& options,
                             const std::vector<Row>& rows) {
  std::string bytes;
  WriteRows(*format.Create(std::make_unique<BytesOutput>(bytes), options), options.declared, rows);
  return bytes;
}

inline std::string Printed(const Value& value, const Type& type) {
  std::string text;
  AppendCell(value, type, TimeZone(), text);
  return text;
}

inline std::vector<Value> ReadSelected(BatchReader& reader, size_t request, const Type& type,
                                       Selection rows) {
  Vector vector(PhysicalType(type));
  reader.Read(request, rows, vector);
  std::vector<Value> values;
  ReadValues(vector, type, vector.size(), values);
  return values;
}

// The values of the rows that the reader does not rule out.
inline std::vector<Value> ReadColumn(const FileReader& file, size_t column,
                                     const Predicate& predicate = {}) {
  const Type& type = file.schema()[column].type;
  std::vector<Value> all;
  for (size_t section = 0; section < file.sections().size(); ++section) {
    const auto reader = file.Read(section, {{column, type, predicate}});
    for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
      const std::vector<Value> values = ReadSelected(*reader, 0, type, {.count = batch.rows});
      all.insert(all.end(), values.begin(), values.end());
    }
  }
  return all;
}

}  // namespace skep::test
