#include <algorithm>

#include "common/properties.h"
#include "formats/avro/avro_format.h"
#include "formats/avro/binary.h"
#include "formats/avro/block_codec.h"
#include "formats/avro/table_schema.h"
#include "formats/avro/time_rules.h"
#include "formats/sequence/synced_file.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/number_text.h"

namespace skep::avro_format {
namespace {

using Source = duckdb::RecursiveUnifiedVectorFormat;

constexpr std::string_view kAllowTruncation = "skep.avro.allow.truncation";
// Avro's own default, and so what other readers expect to hold at once.
constexpr size_t kBlockBytes = 64'000;

template <typename T>
const T& At(const Source& source, idx_t index) {
  return reinterpret_cast<const T*>(source.unified.data)[index];
}

bool SameValues(const Type& column, const Type& in_schema) {
  if (column.IsInteger() && in_schema.Is(TypeKind::kInt)) return !column.Is(TypeKind::kBigInt);
  if (!column.IsNested()) return column == in_schema;
  return column.kind() == in_schema.kind() &&
         std::ranges::equal(column.children(), in_schema.children(), SameValues, &Field::type,
                            &Field::type);
}

// The shortest big-endian two's complement.
void AppendUnscaled(Int128 value, std::string& out) {
  int size = 1;
  while (value >> (8 * size - 1) != 0 && value >> (8 * size - 1) != -1) ++size;
  AppendLong(size, out);
  while (size-- > 0) out += static_cast<char>(value >> (8 * size));
}

void AppendText(const Node& node, std::string_view text, std::string& out) {
  if (node.kind == Kind::kEnum) {
    const auto found = std::ranges::find(node.symbols, text);
    if (found == node.symbols.end()) {
      throw Error(ErrorCode::kInvalidValue, "{:.80?} is not a symbol of the Avro enum {}", text,
                  node.full_name);
    }
    AppendLong(found - node.symbols.begin(), out);
  } else if (node.kind != Kind::kFixed) {
    AppendBytes(text, out);
  } else if (text.size() == node.fixed_size) {
    out += text;
  } else {
    throw Error(ErrorCode::kInvalidValue, "The Avro type {} holds {} bytes, but a value has {}",
                node.full_name, node.fixed_size, text.size());
  }
}

// Appends values of a type that has the same values as their node's.
class Encoder {
 public:
  explicit Encoder(const Properties& properties)
      : truncates_(IsTrue(properties, kAllowTruncation)) {}

  void Append(const Node& node, const Type& type, const Source& source, idx_t row,
              std::string& out) const {
    const idx_t index = source.unified.sel->get_index(row);
    if (!source.unified.validity.RowIsValid(index) || type.Is(TypeKind::kVoid)) {
      AppendNull(node, out);
    } else if (type.Is(TypeKind::kUnion)) {
      const Source& tags = source.children[0];
      const auto tag = At<uint8_t>(tags, tags.unified.sel->get_index(index));
      const Source& member = source.children[tag + 1];
      const idx_t member_index = member.unified.sel->get_index(index);
      if (!member.unified.validity.RowIsValid(member_index)) return AppendNull(node, out);
      AppendValue(AppendBranch(node, tag, out), type.child(tag), member, member_index, out);
    } else {
      AppendValue(AppendBranch(node, 0, out), type, source, index, out);
    }
  }

 private:
  static void AppendNull(const Node& node, std::string& out) {
    if (node.kind == Kind::kNull) return;
    const auto branch = std::ranges::find(node.children, Kind::kNull, &Node::kind);
    if (node.kind != Kind::kUnion || branch == node.children.end()) {
      throw Error(ErrorCode::kInvalidValue, "The table's Avro schema allows no NULL as {}",
                  node.type);
    }
    AppendLong(branch - node.children.begin(), out);
  }

  // Returns the member's node.
  static const Node& AppendBranch(const Node& node, size_t member, std::string& out) {
    if (node.kind != Kind::kUnion) return node;
    size_t branch = 0;
    while (node.children[branch]->kind == Kind::kNull || member-- > 0) ++branch;
    AppendSize(branch, out);
    return *node.children[branch];
  }

  void AppendValue(const Node& node, const Type& type, const Source& source, idx_t index,
                   std::string& out) const {
    switch (type.kind()) {
      case TypeKind::kBoolean:
        return out.push_back(static_cast<char>(At<bool>(source, index)));
      case TypeKind::kTinyInt:
        return AppendLong(At<int8_t>(source, index), out);
      case TypeKind::kSmallInt:
        return AppendLong(At<int16_t>(source, index), out);
      case TypeKind::kInt:
      case TypeKind::kDate:
        return AppendLong(At<int32_t>(source, index), out);
      case TypeKind::kBigInt:
        return AppendLong(At<int64_t>(source, index), out);
      case TypeKind::kFloat:
        return AppendReal(At<float>(source, index), out);
      case TypeKind::kDouble:
        return AppendReal(At<double>(source, index), out);
      case TypeKind::kDecimal:
        return AppendUnscaled(type.precision() <= Type::kMaxShortPrecision
                                  ? At<int64_t>(source, index)
                                  : FromHuge(At<duckdb::hugeint_t>(source, index)),
                              out);
      case TypeKind::kTimestamp:
        return AppendMillis(FromHuge(At<duckdb::hugeint_t>(source, index)), out);
      case TypeKind::kArray:
      case TypeKind::kMap:
        return AppendItems(node, type, source, index, out);
      case TypeKind::kStruct:
        for (size_t i = 0; i < node.children.size(); ++i) {
          Append(*node.children[i], type.child(i), source.children[i], index, out);
        }
        return;
      default:
        return AppendText(node, View(At<duckdb::string_t>(source, index)), out);
    }
  }

  void AppendMillis(Int128 timestamp, std::string& out) const {
    const auto [millis, nanos] = SplitNanos(timestamp, kNanosPerMilli);
    if (nanos != 0 && !truncates_) {
      std::string text;
      AppendTimestamp(timestamp, text);
      throw Error(ErrorCode::kInvalidValue,
                  "An Avro table holds timestamps to the millisecond, and so not {}", text)
          .Remedy(fmt::format("Use ORC or Parquet, or SET {}=true to cut it as Hive does.",
                              kAllowTruncation));
    }
    AppendLong(millis, out);
  }

  void AppendItems(const Node& node, const Type& type, const Source& source, idx_t index,
                   std::string& out) const {
    const auto list = At<duckdb::list_entry_t>(source, index);
    const Source& items = source.children[0];
    if (list.length > 0) AppendSize(list.length, out);
    for (idx_t item = list.offset; item < list.offset + list.length; ++item) {
      if (type.Is(TypeKind::kArray)) {
        Append(*node.children[0], type.child(0), items, item, out);
        continue;
      }
      const idx_t entry = items.unified.sel->get_index(item);
      const Source& keys = items.children[0];
      const idx_t key = keys.unified.sel->get_index(entry);
      if (!keys.unified.validity.RowIsValid(key)) {
        throw Error(ErrorCode::kInvalidValue, "Avro cannot hold a map with a NULL key");
      }
      AppendBytes(View(At<duckdb::string_t>(keys, key)), out);
      Append(*node.children[0], type.child(1), items.children[1], entry, out);
    }
    AppendSize(0, out);
  }

  bool truncates_;
};

// As Hive's AvroContainerOutputFormat, except that naming a codec is enough to get it.
BlockCodec CodecToWrite(const Properties& properties) {
  const std::string_view fallback =
      IsTrue(properties, "hive.exec.compress.output") ? "deflate" : "null";
  return CodecNamed(ToLower(Lookup(properties, "avro.output.codec").value_or(fallback)));
}

int DeflateLevel(const Properties& properties) {
  constexpr std::string_view kKey = "avro.mapred.deflate.level";
  constexpr int kDefault = 6;
  const std::string_view text = Lookup(properties, kKey).value_or("-1");
  const auto level = ParseIntegerAs<int32_t>(text);
  if (!level || *level < -1 || *level > 9) {
    throw Error(ErrorCode::kInvalidSetting, "{} is '{}', but must be from -1 to 9", kKey, text);
  }
  return *level < 0 ? kDefault : *level;
}

class AvroWriter final : public ChunkWriter {
 public:
  AvroWriter(std::unique_ptr<OutputFile> file, const FormatOptions& options)
      : file_(std::move(file)),
        columns_(options.declared),
        schema_(TableSchema(columns_, options.properties)),
        encoder_(options.properties),
        codec_(CodecToWrite(options.properties)),
        level_(DeflateLevel(options.properties)),
        marker_(RandomMarker()) {
    if (!SameValues(Type::Struct(columns_), schema_->root().type)) {
      throw Error(ErrorCode::kSchemaMismatch, "The rows are {}, but the Avro schema is {}",
                  Type::Struct(columns_), schema_->root().type);
    }
    WriteHeader();
  }

  void Write(DataChunk& chunk) override {
    std::vector<Source> sources(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      // In a flat vector, a struct's fields are at the struct's own positions.
      if (columns_[i].type.IsNested()) chunk.data[i].Flatten();
      Vector::RecursiveToUnifiedFormat(chunk.data[i], sources[i]);
    }
    for (idx_t row = 0, rows = chunk.size(); row < rows; ++row) {
      size_t i = 0;
      try {
        for (; i < columns_.size(); ++i) {
          encoder_.Append(*schema_->root().children[i], columns_[i].type, sources[i], row, block_);
        }
      } catch (Error& error) {
        error.In("column " + columns_[i].name);
        throw;
      }
      if (++records_ >= kBlockBytes || block_.size() >= kBlockBytes) Flush();
    }
  }

  void Close() override {
    Flush();
    file_->Close();
  }

 private:
  // In UTC and the proleptic calendar, every wall clock is stored as it is.
  void WriteHeader() {
    const std::initializer_list<std::pair<std::string_view, std::string_view>> metadata = {
        {kSchemaKey, schema_->json()},
        {kCodecKey, NameOf(codec_)},
        {kWriterZoneKey, "UTC"},
        {kProlepticKey, "true"},
        {kLegacyZoneKey, "false"}};
    std::string header(kSignature);
    AppendSize(metadata.size(), header);
    for (const auto& [key, value] : metadata) {
      AppendBytes(key, header);
      AppendBytes(value, header);
    }
    AppendSize(0, header);
    file_->Append(header + marker_);
  }

  void Flush() {
    if (records_ == 0) return;
    std::string bytes;
    AppendSize(std::exchange(records_, 0), bytes);
    AppendBytes(CompressBlock(codec_, level_, block_), bytes);
    file_->Append(bytes.append(marker_));
    block_.clear();
  }

  std::unique_ptr<OutputFile> file_;
  Schema columns_;
  std::shared_ptr<const RecordSchema> schema_;
  Encoder encoder_;
  BlockCodec codec_;
  int level_;
  std::string marker_;
  std::string block_;
  size_t records_ = 0;
};

}  // namespace

std::unique_ptr<ChunkWriter> CreateWriter(std::unique_ptr<OutputFile> file,
                                          const FormatOptions& options) {
  return std::make_unique<AvroWriter>(std::move(file), options);
}

}  // namespace skep::avro_format
