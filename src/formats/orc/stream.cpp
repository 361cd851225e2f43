#include "formats/orc/stream.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "formats/inflate/inflate.h"
#include "formats/orc/proto.h"

namespace skep::orc_format {
namespace {

constexpr uint64_t kHeaderSize = 3;
constexpr uint64_t kProbeSize = 8 << 10;
// An uncompressed stream has no chunks of its own, and is read in pieces that fit the L2 cache.
constexpr uint64_t kPlainChunkSize = 120 << 10;
// As much as Java's reader takes in one protobuf message.
constexpr size_t kMaxMetadataSize = size_t{1} << 30;

}  // namespace

Stream::Stream(const InputFile& file, Compression compression, ByteRange range)
    : file_(file), compression_(compression), range_(range) {}

bool Stream::IsProbed(ByteRange range) const {
  return range.offset >= probed_.offset &&
         range.offset + range.length <= probed_.offset + probed_.length;
}

void Stream::ReadRaw(ByteRange range, char* out) const {
  if (IsProbed(range)) {
    std::copy_n(probe_.get() + (range.offset - probed_.offset), range.length, out);
  } else {
    file_.ReadAt(static_cast<int64_t>(range_.offset + range.offset), {out, range.length});
  }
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
    const ByteRange around{next_chunk_, std::min(kProbeSize, left)};
    ReadRaw(around, probe_.get());
    probed_ = around;
  }
  uint32_t bits = 0;
  ReadRaw(header, reinterpret_cast<char*>(&bits));
  const ByteRange body{next_chunk_ + kHeaderSize, bits >> 1};
  if (body.length > left - kHeaderSize) ThrowCorrupt("a chunk is longer than its stream");
  next_chunk_ = body.offset + body.length;
  return {body, (bits & 1) != 0};
}

// Takes one chunk, or as many as can be inflated together.
void Stream::LoadAhead() {
  const bool is_sequential = single_loads_left_ == 0;
  if (!is_sequential) --single_loads_left_;
  const size_t wanted = compression_.codec == Codec::kDeflate && is_sequential ? kInflateLanes : 1;
  std::array<PooledBytes, kInflateLanes> inputs;
  std::array<InflateJob, kInflateLanes> jobs;
  std::array<size_t, kInflateLanes> slots{};
  size_t job_count = 0;
  do {
    const auto [body, stored] = TakeChunk();
    if (stored && ahead_.empty() && to_skip_ > 0 && to_skip_ >= body.length) {
      to_skip_ -= body.length;
      Forget();
      return;
    }
    const size_t capacity = stored ? body.length : compression_.block_size;
    PooledBytes buffer = AllocatePooled(kMaxCarry + capacity);
    const std::span bytes(buffer.get() + kMaxCarry, capacity);
    if (stored) {
      ReadRaw(body, bytes.data());
    } else {
      inputs[job_count] = AllocatePooled(body.length);
      ReadRaw(body, inputs[job_count].get());
      jobs[job_count] = {{inputs[job_count].get(), body.length}, bytes};
      slots[job_count++] = ahead_.size();
    }
    ahead_.push_back({body.offset - (IsCompressed() ? kHeaderSize : 0), std::move(buffer), bytes});
  } while (job_count > 0 && ahead_.size() < wanted && next_chunk_ < range_.length);

  if (job_count == 1) {
    auto& [input, output] = jobs[0];
    output = output.first(Decompress(compression_.codec, input, output));
  } else if (job_count > 1) {
    InflateTogether(std::span(jobs).first(job_count));
  }
  for (size_t i = 0; i < job_count; ++i) ahead_[slots[i]].bytes = jobs[i].output;
}

void Stream::MakeCurrent(Loaded loaded) {
  if (available() > kMaxCarry) ThrowCorrupt("a run of values is too long");
  auto* begin = reinterpret_cast<uint8_t*>(loaded.bytes.data());
  position_ = std::copy_backward(position_, end_, begin);
  end_ = begin + loaded.bytes.size();
  current_ = std::move(loaded);
}

void Stream::Forget() {
  current_ = {};
  position_ = end_ = nullptr;
}

void Stream::Extend() {
  do {
    while (ahead_.empty()) LoadAhead();
    MakeCurrent(std::move(ahead_.front()));
    ahead_.erase(ahead_.begin());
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
  while (!ahead_.empty() || next_chunk_ < range_.length) {
    Extend();
    AppendTo(all, available());
    if (all.size() > kMaxMetadataSize) ThrowCorrupt("its metadata is larger than 1 GiB");
  }
  return all;
}

void Stream::Seek(std::span<const uint64_t> position) {
  const uint64_t chunk = position[0];
  to_skip_ = 0;
  if (current_.buffer != nullptr &&
      (IsCompressed() ? chunk == current_.chunk : chunk >= current_.chunk)) {
    position_ = end_ - current_.bytes.size();
    Skip(IsCompressed() ? position[1] : chunk - current_.chunk);
    return;
  }
  Forget();
  ahead_.erase(ahead_.begin(), std::ranges::find(ahead_, chunk, &Loaded::chunk));
  if (ahead_.empty() && chunk != next_chunk_) {
    next_chunk_ = chunk;
    single_loads_left_ = 2;  // a row group can lie across two chunks
  }
  if (IsCompressed()) to_skip_ = position[1];
}

}  // namespace skep::orc_format
