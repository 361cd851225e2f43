#pragma once

namespace duckdb {
class DataChunk;
}

namespace skep {

// Takes rows from one thread. Destroying it without Close abandons what it was given.
class ChunkWriter {
 public:
  virtual ~ChunkWriter() = default;
  // The chunk's vectors can be of any kind, and are valid during the call only.
  virtual void Write(duckdb::DataChunk& chunk) = 0;
  virtual void Close() = 0;
};

}  // namespace skep
