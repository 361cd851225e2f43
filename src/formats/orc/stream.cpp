#include "formats/orc/stream.h"

#include <algorithm>
#include <cstring>

#include "formats/orc/proto.h"

namespace skep::orc_format {
namespace {

constexpr uint64_t kHeaderSize = 3;
constexpr uint64_t kProbeSize = Stream::kReadAhead;
// An uncompressed stream has no chunks of its own, and is read in pieces that fit the L2 cache.
constexpr uint64_t kPlainChunkSize = 120 << 10;
constexpr size_t kLeastShareOfBlock = 3;
// A smaller chunk is not worth an inflater's state of its own.
constexpr size_t kLeastGradualChunk = 64 << 10;
constexpr size_t kGradualStep = 4 << 10;
// As much as Java's reader takes in one protobuf message.
constexpr size_t kMaxMetadataSize = size_t{1} << 30;

}  // namespace

Stream::Stream(const InputFile& file, Compression compression, ByteRange range, bool is_sparse)
    : file_(file), compression_(compression), range_(range), is_sparse_(is_sparse) {}

bool Stream::IsProbed(ByteRange range) const {
  return range.offset >= probed_.offset &&
         range.offset + range.length <= probed_.offset + probed_.length;
}

std::string_view Stream::Probed(ByteRange range) const {
  return {probe_.get() + (range.offset - probed_.offset), range.length};
}

void Stream::ReadRaw(ByteRange range, char* out) const {
  file_.ReadAt(static_cast<int64_t>(range_.offset + range.offset), {out, range.length});
}

Stream::Chunk Stream::TakeChunk() {
  if (!IsCompressed()) {
    next_chunk_ += std::exchange(to_skip_, 0);
    if (next_chunk_ >= range_.length) ThrowCorrupt("a stream ends before its last value");
    const ByteRange body{next_chunk_, std::min(kPlainChunkSize, range_.length - next_chunk_)};
    next_chunk_ += body.length;
    return {body};
  }

  if (next_chunk_ >= range_.length) ThrowCorrupt("a stream ends before its last value");
  const uint64_t left = range_.length - next_chunk_;
  if (left < kHeaderSize) ThrowCorrupt("the header of a compressed chunk is cut short");
  const ByteRange header{next_chunk_, kHeaderSize};
  if (!IsProbed(header)) {
    if (probe_ == nullptr) probe_ = AllocatePooled(kProbeSize);
    probed_ = {next_chunk_, std::min(kProbeSize, left)};
    ReadRaw(probed_, probe_.get());
  }
  uint32_t bits = 0;
  std::memcpy(&bits, Probed(header).data(), kHeaderSize);
  const ByteRange body{next_chunk_ + kHeaderSize, bits >> 1};
  if (body.length > left - kHeaderSize) ThrowCorrupt("a chunk is longer than its stream");
  next_chunk_ = body.offset + body.length;
  return {body, (bits & 1) != 0};
}

void Stream::Load(const Chunk& chunk) {
  const size_t carried = available();
  if (carried > kMaxCarry) ThrowCorrupt("a run of values is too long");
  const size_t capacity = chunk.stored ? chunk.body.length : compression_.block_size;
  PooledBytes buffer = AllocatePooled(kMaxCarry + capacity);
  char* begin = buffer.get() + kMaxCarry;

  size_t size = chunk.body.length;
  if (IsProbed(chunk.body)) {
    size = Decompress(chunk.stored ? Codec::kNone : compression_.codec, Probed(chunk.body),
                      {begin, capacity});
  } else if (chunk.stored) {
    ReadRaw(chunk.body, begin);
  } else {
    PooledBytes raw = AllocatePooled(size);
    ReadRaw(chunk.body, raw.get());
    if (is_sparse_ && has_sought_ && compression_.codec == Codec::kDeflate &&
        size >= kLeastGradualChunk) {
      inflater_ = std::make_unique<GradualInflater>(std::move(raw), std::exchange(size, 0),
                                                    std::span(begin, capacity));
    } else {
      size = Decompress(compression_.codec, {raw.get(), size}, {begin, capacity});
    }
  }

  // A probe that has served the last chunk can serve another stream.
  if (next_chunk_ == range_.length) {
    probe_ = nullptr;
    probed_ = {};
  }
  // Each stream of a wide table would otherwise hold a whole block for a few values.
  if (!inflater_ && size < capacity / kLeastShareOfBlock) {
    PooledBytes smaller = AllocatePooled(carried + size);
    begin = static_cast<char*>(std::memcpy(smaller.get() + carried, begin, size));
    buffer = std::move(smaller);
  }
  std::copy(position_, end_, begin - carried);
  buffer_ = std::move(buffer);
  buffer_chunk_ = chunk.body.offset - (IsCompressed() ? kHeaderSize : 0);
  begin_ = reinterpret_cast<const uint8_t*>(begin);
  position_ = begin_ - carried;
  end_ = begin_ + size;
}

void Stream::InflateMore() {
  const size_t more = std::min<uint64_t>(to_skip_, compression_.block_size) + kGradualStep;
  end_ = begin_ + inflater_->Reach((end_ - begin_) + more);
  if (inflater_->HasEnded()) inflater_.reset();
}

void Stream::Extend() {
  do {
    if (!inflater_) {
      const Chunk chunk = TakeChunk();
      if (chunk.stored && to_skip_ > 0 && to_skip_ >= chunk.body.length) {
        to_skip_ -= chunk.body.length;
        begin_ = position_ = end_ = nullptr;
        continue;
      }
      Load(chunk);
    }
    if (inflater_) InflateMore();
    Skip(std::exchange(to_skip_, 0));
  } while (to_skip_ > 0);
}

void Stream::Read(std::span<char> out) {
  while (!out.empty()) {
    Require(1);
    const size_t size = std::min(out.size(), available());
    std::memcpy(out.data(), position_, size);
    position_ += size;
    out = out.subspan(size);
  }
}

void Stream::AppendTo(std::string& out, uint64_t size) {
  while (size > 0) {
    Require(1);
    const size_t piece = std::min(size, available());
    out.append(reinterpret_cast<const char*>(position_), piece);
    position_ += piece;
    size -= piece;
  }
}

std::string Stream::ReadAll() {
  std::string all;
  while (!AtEnd()) {
    Extend();
    AppendTo(all, available());
    if (all.size() > kMaxMetadataSize) ThrowCorrupt("its metadata is larger than 1 GiB");
  }
  return all;
}

void Stream::Seek(std::span<const uint64_t> position) {
  to_skip_ = 0;
  has_sought_ = true;
  const bool at_hand = begin_ != nullptr && (IsCompressed() ? position[0] == buffer_chunk_
                                                            : position[0] >= buffer_chunk_);
  if (at_hand) {
    position_ = begin_;
    Skip(IsCompressed() ? position[1] : position[0] - buffer_chunk_);
    return;
  }
  begin_ = position_ = end_ = nullptr;
  inflater_.reset();
  next_chunk_ = position[0];
  if (IsCompressed()) to_skip_ = position[1];
}

}  // namespace skep::orc_format
