#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tables/hive/staging.h"
#include "vector/chunk_writer.h"
#include "vector/physical.h"

namespace skep {

// Sets rows aside on disk, and later gives them back key by key, each key's in their order. Keys
// are small numbers. One thread fills and closes it; then any number can read it.
class RowSpill {
 public:
  explicit RowSpill(Staging& staging) : staging_(staging) {}

  // Picks rows of the chunk that the next Add is given.
  void Pick(size_t key, std::span<const duckdb::sel_t> rows);
  // Keeps the picked rows, in no more than about this much memory.
  void Add(const DataChunk& chunk, int64_t most_bytes);
  void Close();

  void Replay(size_t key, ChunkWriter& writer) const;

 private:
  // In the file, each is preceded by the Piece before it that has its key, so that memory does not
  // grow with the rows.
  struct Piece {
    int64_t offset = 0;
    size_t bytes = 0;  // 0 for none
  };

  void Flush();
  void WritePiece(size_t key, std::span<duckdb::sel_t> rows);

  Staging& staging_;
  std::unique_ptr<DataChunk> buffer_;
  std::vector<duckdb::sel_t> picked_;
  std::vector<std::vector<duckdb::sel_t>> buffered_rows_;  // by key
  std::unique_ptr<OutputFile> output_;
  int64_t written_ = 0;
  std::shared_ptr<const InputFile> input_;
  std::map<size_t, Piece> last_pieces_;
};

}  // namespace skep
