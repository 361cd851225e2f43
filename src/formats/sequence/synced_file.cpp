#include "formats/sequence/synced_file.h"

#include <algorithm>
#include <random>

#include "common/error.h"

namespace skep {
namespace {

constexpr std::string_view kSequenceSignature = "SEQ\6";
constexpr std::string_view kRcSignature = "RCF\1";
constexpr std::string_view kMarkerEscape = "\xFF\xFF\xFF\xFF";
constexpr size_t kReadBytes = size_t{256} << 10;

SyncedHeader ReadHeader(const InputFile& file, std::string_view expected) {
  std::string bytes(std::min<size_t>(file.size(), kReadBytes), '\0');
  file.ReadAt(0, bytes);
  if (!bytes.starts_with(kSequenceSignature) && !bytes.starts_with(kRcSignature)) {
    throw Error(ErrorCode::kCorruptFile, "The file is not {} of a known version", expected);
  }
  WritableInput input(bytes);
  SyncedHeader header;
  const bool has_classes = input.Take(kSequenceSignature.size()) == kSequenceSignature;
  if (has_classes) {
    header.key_class = input.Text();
    header.value_class = input.Text();
  }
  const bool compressed = input.Fixed(1) != 0;
  header.in_blocks = has_classes && input.Fixed(1) != 0;
  if (compressed) header.codec = CodecOfClass(input.Text());
  for (int64_t count = input.Fixed(4); count > 0; --count) {
    const std::string_view key = input.Text();
    header.metadata.emplace(key, input.Text());
  }
  header.marker = std::string(kMarkerEscape).append(input.Take(kMarkerBytes));
  header.size = std::ssize(bytes) - std::ssize(input.rest());
  return header;
}

}  // namespace

std::string RandomMarker() {
  std::random_device random;
  std::string marker;
  while (marker.size() < kMarkerBytes) AppendFixed(random(), 4, marker);
  return marker;
}

std::string EncodeHeader(SyncedHeader& header) {
  std::string bytes(header.IsRcFile() ? kRcSignature : kSequenceSignature);
  if (!header.IsRcFile()) {
    AppendText(header.key_class, bytes);
    AppendText(header.value_class, bytes);
  }
  bytes += static_cast<char>(header.codec != HadoopCodec::kNone);
  if (!header.IsRcFile()) bytes += static_cast<char>(header.in_blocks);
  if (header.codec != HadoopCodec::kNone) AppendText(ClassOf(header.codec), bytes);
  AppendLength(header.metadata.size(), bytes);
  for (const auto& [key, value] : header.metadata) {
    AppendText(key, bytes);
    AppendText(value, bytes);
  }
  header.marker = std::string(kMarkerEscape) + RandomMarker();
  return bytes.append(header.marker, kMarkerEscape.size());
}

SyncedInput::SyncedInput(std::shared_ptr<const InputFile> file, std::string_view marker,
                         int64_t first, int64_t begin, int64_t end)
    : file_(std::move(file)), marker_(marker), position_(std::max(begin, first)), end_(end) {
  while (begin > 0) {
    const std::string_view bytes = Peek(kReadBytes);
    if (const size_t found = bytes.find(marker_); found != std::string_view::npos) {
      position_ += static_cast<int64_t>(found);
      return;
    }
    position_ += std::ssize(bytes) - std::ssize(marker_);
    if (bytes.size() < kReadBytes || position_ >= end_) {
      position_ = file_->size();
      return;
    }
  }
}

bool SyncedInput::AtRecord() {
  while (Peek(kMarkerEscape.size()) == kMarkerEscape) {
    if (!PassMarker()) return false;
  }
  return position_ < file_->size();
}

// The marker that ends a section is checked too, as the next section would search past a wrong one.
bool SyncedInput::PassMarker() {
  const int64_t start = position_;
  if (Take(marker_.size()) != marker_) {
    throw Error(ErrorCode::kCorruptFile, "The sync marker at offset {} is wrong", start);
  }
  if (start >= end_) position_ = file_->size();
  return position_ < file_->size();
}

std::string_view SyncedInput::Peek(size_t count) {
  const size_t left = file_->size() - position_;
  count = std::min(count, left);
  if (position_ - buffer_offset_ + count > buffer_.size()) {
    buffer_.resize(std::min(std::max(count, kReadBytes), left));
    buffer_offset_ = position_;
    file_->ReadAt(position_, buffer_);
  }
  return std::string_view(buffer_).substr(position_ - buffer_offset_, count);
}

void SyncedInput::Skip(size_t count) {
  if (std::cmp_greater(count, file_->size() - position_)) {
    throw Error(ErrorCode::kCorruptFile, "The file ends within the {} bytes at offset {}", count,
                position_);
  }
  position_ += static_cast<int64_t>(count);
}

std::string_view SyncedInput::Take(size_t count) {
  const std::string_view bytes = Peek(count);
  Skip(count);
  return bytes;
}

size_t SyncedInput::Length() { return static_cast<uint32_t>(WritableInput(Take(4)).Fixed(4)); }

size_t SyncedInput::Count() {
  const std::string_view bytes = Peek(1 + sizeof(int64_t));
  WritableInput input(bytes);
  const size_t count = input.Count();
  Skip(bytes.size() - input.rest().size());
  return count;
}

SyncedFileReader::SyncedFileReader(std::shared_ptr<const InputFile> input,
                                   const FormatOptions& options, bool rc_file)
    : RowFileReader(std::move(input), options) {
  const std::string_view expected = rc_file ? "an RCFile" : "a SequenceFile";
  header_ = ReadHeader(*file(), expected);
  if (header_.IsRcFile() != rc_file) {
    throw Error(ErrorCode::kSchemaMismatch, "The file is not {}", expected);
  }
  DivideIntoSections(/*splittable=*/true);
}

SyncedInput SyncedFileReader::InputOf(size_t section) const {
  const int64_t begin = static_cast<int64_t>(section) * kSectionBytes;
  return {file(), header_.marker, header_.size, begin, begin + kSectionBytes};
}

}  // namespace skep
