#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "formats/buffer_pool.h"
#include "formats/codec.h"
#include "formats/gradual_inflater.h"
#include "fs/file_system.h"

namespace skep::orc_format {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t length = 0;
};

struct Compression {
  Codec codec = Codec::kNone;
  size_t block_size = 0;  // the most that one chunk holds
};

// Whatever the row index can move to the start of a row group.
class Seekable {
 public:
  Seekable() = default;
  Seekable(const Seekable&) = delete;
  Seekable& operator=(const Seekable&) = delete;
  virtual ~Seekable() = default;

  // How many numbers of an index entry are its own.
  virtual size_t PositionCount() const = 0;
  virtual void Seek(std::span<const uint64_t> position) = 0;
};

// The bytes of one stream, read and decompressed a chunk at a time. Skipping and seeking touch
// nothing until a byte is wanted. Wanting one past the end throws kCorruptFile.
class Stream final : public Seekable {
 public:
  // The longest encoded run of integers, rounded up.
  static constexpr size_t kMaxCarry = 4608;

  // How far it may read past the chunk that it needs.
  static constexpr uint64_t kReadAhead = 8 << 10;

  // `file` must outlive the stream. `is_sparse` says that little will be read after each seek.
  Stream(const InputFile& file, Compression compression, ByteRange range, bool is_sparse = false);

  // The unread bytes that are at hand, perhaps none. kBufferPadding bytes can be read past them.
  const uint8_t* data() const { return position_; }
  const uint8_t* end() const { return end_; }
  size_t available() const { return end_ - position_; }
  bool AtEnd() const { return available() == 0 && !inflater_ && next_chunk_ >= range_.length; }
  // Keeps the bytes at hand alive.
  const PooledBytes& owner() const { return buffer_; }

  // Brings in the next piece, directly after the bytes at hand. Those may be at most kMaxCarry.
  void Extend();
  // `size` is at most kMaxCarry.
  void Require(size_t size) {
    while (available() < size) Extend();
  }
  // `position` is among the bytes at hand, or their end.
  void AdvanceTo(const uint8_t* position) { position_ = position; }
  void Skip(uint64_t size) {
    if (size <= available()) {
      position_ += size;
    } else {
      to_skip_ += size - available();
      position_ = end_;
    }
  }

  void Read(std::span<char> out);
  // Grows `out` only as bytes arrive, so a false size cannot allocate much.
  void AppendTo(std::string& out, uint64_t size);
  std::string ReadAll();

  size_t PositionCount() const override { return IsCompressed() ? 2 : 1; }
  void Seek(std::span<const uint64_t> position) override;

 private:
  struct Chunk {
    ByteRange body;
    bool stored = true;
  };

  bool IsCompressed() const { return compression_.codec != Codec::kNone; }
  Chunk TakeChunk();
  void Load(const Chunk& chunk);
  void InflateMore();
  bool IsProbed(ByteRange range) const;
  std::string_view Probed(ByteRange range) const;
  void ReadRaw(ByteRange range, char* out) const;

  const InputFile& file_;
  Compression compression_;
  ByteRange range_;
  bool is_sparse_;
  bool has_sought_ = false;

  // Offsets from here on count from the start of the stream.
  uint64_t next_chunk_ = 0;
  uint64_t to_skip_ = 0;  // of the coming chunks

  PooledBytes buffer_;
  uint64_t buffer_chunk_ = 0;  // where the header of the chunk in `buffer_` is
  const uint8_t* begin_ = nullptr;
  const uint8_t* position_ = nullptr;
  const uint8_t* end_ = nullptr;
  std::unique_ptr<GradualInflater> inflater_;  // while the chunk in `buffer_` is not whole

  // Raw bytes around the latest chunk header; one read of them serves a small stream whole.
  PooledBytes probe_;
  ByteRange probed_;
};

}  // namespace skep::orc_format
