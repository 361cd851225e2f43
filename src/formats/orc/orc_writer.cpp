#include "formats/orc/orc_writer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <orc/OrcFile.hh>

#include "common/error.h"
#include "formats/orc/proto.h"
#include "formats/orc/writer_batch.h"
#include "formats/write_buffer.h"
#include "vector/physical.h"

namespace skep::orc_format {
namespace {

// The writer's properties, which a table or the session can set.
class WriterProperties {
 public:
  explicit WriterProperties(const Properties& properties) : properties_(properties) {}

  // `key` starts with "orc."; Hive has older names for the session's defaults.
  std::optional<std::string_view> Find(std::string_view key, std::string_view hive_key) const {
    const auto value = Lookup(properties_, key);
    return value ? value : Lookup(properties_, hive_key);
  }

  template <typename T>
  T Number(std::string_view key, std::string_view hive_key, T fallback, T min, T max) const {
    const auto found = Find(key, hive_key);
    if (!found) return fallback;
    const std::string_view text = Trim(*found);
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() ||
        !(value >= min && value <= max)) {
      throw Error(ErrorCode::kInvalidSetting, "{} is '{}', but must be a number from {} to {}", key,
                  text, min, max);
    }
    return value;
  }

  bool Is(std::string_view key, std::string_view hive_key, std::string_view value) const {
    return EqualsIgnoreCase(Find(key, hive_key).value_or(""), value);
  }

 private:
  const Properties& properties_;
};

orc::CompressionKind CompressionNamed(std::string_view name) {
  const std::string upper = ToUpper(Trim(name));
  if (upper == "NONE" || upper == "UNCOMPRESSED") return orc::CompressionKind_NONE;
  if (upper == "ZLIB") return orc::CompressionKind_ZLIB;
  if (upper == "SNAPPY") return orc::CompressionKind_SNAPPY;
  if (upper == "LZ4") return orc::CompressionKind_LZ4;
  if (upper == "ZSTD") return orc::CompressionKind_ZSTD;
  throw Error(ErrorCode::kUnsupported, "Writing ORC with orc.compress={} is not supported", name)
      .Remedy("Use ZLIB, ZSTD, SNAPPY, LZ4 or NONE.");
}

// As in Hive, `*` means every column, and a name that the table lacks is ignored.
std::set<uint64_t> BloomFilterColumns(std::string_view names, std::span<const Field> schema,
                                      const orc::Type& type) {
  std::set<uint64_t> ids;
  for (const std::string_view name : SplitAt(names, ',')) {
    for (size_t i = 0; i < schema.size(); ++i) {
      // For a CHAR, liborc hashes whatever follows the value in memory in place of its padding.
      const bool can_hash = !schema[i].type.IsNested() && !schema[i].type.Is(TypeKind::kChar);
      if (can_hash && (Trim(name) == "*" || EqualsIgnoreCase(Trim(name), schema[i].name))) {
        ids.insert(type.getSubtype(i)->getColumnId());
      }
    }
  }
  return ids;
}

bool HasUnion(std::span<const Field> fields) {
  return std::ranges::any_of(fields, [](const Field& field) {
    return field.type.Is(TypeKind::kUnion) || HasUnion(field.type.children());
  });
}

// Every stream has buffers of this size, so a wide table gets smaller ones, as in Java's writer.
uint64_t DefaultBlockSize(uint64_t stripe_size, const orc::Type& type) {
  const uint64_t share = stripe_size / (20 * (type.getMaximumColumnId() + 1));
  return std::clamp<uint64_t>(std::bit_ceil(share), 4 << 10, 256 << 10);
}

void Configure(const FormatOptions& format, const orc::Type& type, bool has_events,
               orc::WriterOptions& options) {
  constexpr uint64_t kMaxBlockSize = (1 << 23) - 1;
  constexpr uint64_t kMaxSize = uint64_t{1} << 40;
  const WriterProperties properties(format.properties);
  const uint64_t stripe_size = WithinWriteBuffer(
      properties.Number<int64_t>("orc.stripe.size", "hive.exec.orc.default.stripe.size", 64 << 20,
                                 1, kMaxSize),
      format.properties);
  const auto block_size =
      properties.Number<uint64_t>("orc.compress.size", "hive.exec.orc.default.buffer.size",
                                  DefaultBlockSize(stripe_size, type), 1, kMaxBlockSize);
  // liborc wants a block to be a whole count of these.
  const uint64_t memory_block_size = block_size % (16 << 10) == 0 ? 16 << 10 : block_size;
  options.setUseTightNumericVector(true)
      .setCompression(CompressionNamed(
          properties.Find("orc.compress", "hive.exec.orc.default.compress").value_or("ZLIB")))
      .setCompressionBlockSize(block_size)
      .setMemoryBlockSize(memory_block_size)
      .setOutputBufferCapacity(memory_block_size)
      .setStripeSize(stripe_size)
      .setRowIndexStride(properties.Number<uint64_t>(
          "orc.row.index.stride", "hive.exec.orc.default.row.index.stride", 10'000, 0, 1 << 30))
      .setDictionaryKeySizeThreshold(
          properties.Number("orc.dictionary.key.threshold",
                            "hive.exec.orc.dictionary.key.size.threshold", 0.8, 0.0, 1.0))
      .setColumnsUseBloomFilter(
          BloomFilterColumns(Lookup(format.properties, "orc.bloom.filter.columns").value_or(""),
                             has_events ? format.declared.back().type.children() : format.declared,
                             has_events ? *type.getSubtype(format.declared.size() - 1) : type))
      .setBloomFilterFPP(
          properties.Number("orc.bloom.filter.fpp", "orc.default.bloom.fpp", 0.01, 1e-9, 0.99));
  // For speed, liborc's LZ4 skips so much that it hardly compresses.
  if (options.getCompression() == orc::CompressionKind_LZ4 ||
      properties.Is("orc.compression.strategy", "hive.exec.orc.compression.strategy",
                    "COMPRESSION")) {
    options.setCompressionStrategy(orc::CompressionStrategy_COMPRESSION);
  }
  if (properties.Is("orc.write.format", "hive.exec.orc.write.format", "0.11")) {
    options.setFileVersion(orc::FileVersion::v_0_11());
  }
  if (properties.Is("orc.create.index", "orc.create.index", "false")) options.setRowIndexStride(0);
  // Each batch with unions must be a stripe of its own: see FillUnions.
  if (HasUnion(format.declared)) options.setRowIndexStride(0).setStripeSize(0);
}

void AppendVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

// liborc writes proleptic dates but cannot say so, and Hive and Spark then take those before 1582
// for Julian ones. This holds back the end of the file, to add the calendar to the footer.
class MarkingStream final : public orc::OutputStream {
 public:
  MarkingStream(std::unique_ptr<OutputFile> file, bool is_compressed)
      : file_(std::move(file)), is_compressed_(is_compressed) {}

  uint64_t getLength() const override { return length_; }
  uint64_t getNaturalWriteSize() const override { return kWriteSize; }
  const std::string& getName() const override { return file_->path(); }

  void write(const void* bytes, size_t size) override {
    held_.append(static_cast<const char*>(bytes), size);
    length_ += size;
    if (held_.size() >= kWriteSize) {
      file_->Append(std::string_view(held_).substr(0, held_.size() - kMaxPostscriptSize));
      held_.erase(0, held_.size() - kMaxPostscriptSize);
    }
  }

  void close() override {
    const size_t old_length = static_cast<uint8_t>(held_.back());
    const std::string old_postscript = held_.substr(held_.size() - 1 - old_length, old_length);
    held_.resize(held_.size() - 1 - old_length);

    // Field 11, the calendar, is 2; in a compressed file, within a stored chunk of two bytes.
    const std::string_view chunk("\x05\x00\x00\x58\x02", 5);
    const std::string_view addition = is_compressed_ ? chunk : chunk.substr(3);
    // Protobuf writes fields in order, and the first is the footer's length.
    ProtoFields footer_length(old_postscript);
    footer_length.Next();
    std::string postscript = "\x08";
    AppendVarint(footer_length.Unsigned() + addition.size(), postscript);
    postscript += footer_length.rest();

    held_.append(addition).append(postscript).push_back(static_cast<char>(postscript.size()));
    file_->Append(held_);
    file_->Close();
  }

 private:
  static constexpr size_t kWriteSize = 256 << 10;
  static constexpr size_t kMaxPostscriptSize = 256;

  std::unique_ptr<OutputFile> file_;
  bool is_compressed_;
  uint64_t length_ = 0;
  std::string held_;
};

// Runs a call into liborc, whose own exceptions mean nothing to the callers.
template <typename Call>
void WithLibrary(Call call) {
  const auto fail = [](const std::exception& cause) {
    throw Error(ErrorCode::kStorage, "Cannot write the ORC file: {}", cause.what());
  };
  try {
    call();
  } catch (const std::runtime_error& error) {
    fail(error);
  } catch (const std::logic_error& error) {
    fail(error);
  }
}

class OrcWriter final : public StripeWriter {
 public:
  OrcWriter(std::unique_ptr<OutputFile> file, const FormatOptions& format, bool has_events)
      : schema_(format.declared), type_(ToOrcSchema(schema_)) {
    WithLibrary([&] {
      orc::WriterOptions options;
      Configure(format, *type_, has_events, options);
      stream_ = std::make_unique<MarkingStream>(
          std::move(file), options.getCompression() != orc::CompressionKind_NONE);
      writer_ = orc::createWriter(*type_, stream_.get(), options);
      batch_ = writer_->createRowBatch(kBatchRows);
    });
  }

  void Write(DataChunk& chunk) override {
    if (chunk.size() == 0) return;
    FillBatch(chunk, schema_, *batch_);
    // liborc writes to its stream only when a stripe ends.
    const uint64_t length = stream_->getLength();
    WithLibrary([&] { writer_->add(*batch_); });
    ended_stripe_ = stream_->getLength() != length;
  }

  bool EndedStripe() const override { return ended_stripe_; }

  void AddMetadata(const std::string& key, const std::string& value) override {
    writer_->addUserMetadata(key, value);
  }

  void Close() override {
    WithLibrary([&] { writer_->close(); });
  }

 private:
  Schema schema_;
  std::unique_ptr<orc::Type> type_;
  std::unique_ptr<MarkingStream> stream_;
  std::unique_ptr<orc::Writer> writer_;
  std::unique_ptr<orc::ColumnVectorBatch> batch_;
  bool ended_stripe_ = false;
};

}  // namespace

std::unique_ptr<StripeWriter> CreateWriter(std::unique_ptr<OutputFile> file,
                                           const FormatOptions& options, bool has_events) {
  return std::make_unique<OrcWriter>(std::move(file), options, has_events);
}

}  // namespace skep::orc_format
