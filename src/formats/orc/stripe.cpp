#include "formats/orc/stripe.h"

#include "common/error.h"
#include "formats/orc/proto.h"

namespace skep::orc_format {
namespace {

Encoding ParseEncoding(std::string_view message) {
  constexpr uint64_t kDictionaryV2 = 3;
  Encoding encoding;
  for (ProtoFields field(message); field.Next();) {
    if (field.number() == 1) {
      if (field.Unsigned() > kDictionaryV2) ThrowCorrupt("a column has an unknown encoding");
      encoding.is_dictionary = (field.Unsigned() & 1) != 0;
      encoding.is_rle_v2 = (field.Unsigned() & 2) != 0;
    }
    if (field.number() == 2) encoding.dictionary_size = field.Unsigned();
    if (field.number() == 3) encoding.bloom_version = field.Unsigned();
  }
  return encoding;
}

RowGroup ParseRowGroup(std::string_view message) {
  RowGroup group;
  for (ProtoFields field(message); field.Next();) {
    if (field.number() == 1) field.AppendTo(group.positions);
    if (field.number() == 2) group.statistics = field.Bytes();
  }
  return group;
}

}  // namespace

Stripe::Stripe(const InputFile& file, const FileTail& tail, const StripeInfo& info,
               TimeZone reader_zone)
    : file_(file),
      tail_(tail),
      rows_(info.rows),
      reader_zone_(std::move(reader_zone)),
      columns_(tail.columns.size()) {
  ByteRange unassigned{info.offset, info.index_length + info.data_length};
  const std::string footer =
      Stream(file, tail.compression, {unassigned.offset + unassigned.length, info.footer_length})
          .ReadAll();
  size_t encodings = 0;
  for (ProtoFields field(footer); field.Next();) {
    if (field.number() == 1) AddStream(field.Bytes(), unassigned);
    if (field.number() == 2 && encodings < columns_.size()) {
      columns_[encodings++].encoding = ParseEncoding(field.Bytes());
    }
    if (field.number() == 3) writer_zone_ = field.Bytes();
  }
  if (encodings < columns_.size()) ThrowCorrupt("a stripe does not give each column's encoding");
}

// Streams lie one after another, in the order in which the footer lists them.
void Stripe::AddStream(std::string_view message, ByteRange& unassigned) {
  uint64_t kind = 0;
  uint64_t column = 0;
  uint64_t length = 0;
  for (ProtoFields field(message); field.Next();) {
    if (field.number() == 1) kind = field.Unsigned();
    if (field.number() == 2) column = field.Unsigned();
    if (field.number() == 3) length = field.Unsigned();
  }
  if (length > unassigned.length) ThrowCorrupt("a stream lies outside its stripe");
  if (column < columns_.size() && kind < columns_[column].streams.size()) {
    columns_[column].streams[kind] = ByteRange{unassigned.offset, length};
  }
  unassigned = {unassigned.offset + length, unassigned.length - length};
}

TimeZone Stripe::WriterZone() const {
  if (writer_zone_.empty()) return reader_zone_;
  try {
    return TimeZone::Named(writer_zone_);
  } catch (const Error&) {
    throw Error(ErrorCode::kUnsupported, "The ORC file was written in the unknown time zone '{}'",
                writer_zone_);
  }
}

std::optional<ByteRange> Stripe::Find(uint32_t column, StreamKind kind) const {
  return columns_[column].streams[static_cast<size_t>(kind)];
}

Stream Stripe::Open(uint32_t column, StreamKind kind) const {
  return {file_, tail_.compression, Find(column, kind).value_or(ByteRange{}), is_sparse_};
}

const std::vector<RowGroup>& Stripe::RowIndex(uint32_t column) {
  ColumnStreams& streams = columns_[column];
  if (streams.index) return *streams.index;
  std::vector<RowGroup>& index = streams.index.emplace();
  if (tail_.row_group_rows == 0) return index;

  streams.index_bytes = Open(column, StreamKind::kRowIndex).ReadAll();
  const std::vector<std::string_view> entries = RepeatedField(streams.index_bytes, 1);
  if (entries.size() == (rows_ + tail_.row_group_rows - 1) / tail_.row_group_rows) {
    for (const std::string_view entry : entries) index.push_back(ParseRowGroup(entry));
  }
  return index;
}

}  // namespace skep::orc_format
