#include "formats/text/text_format.h"

#include <limits>

#include "common/error.h"
#include "formats/row_file.h"
#include "formats/text/line_reader.h"
#include "types/number_text.h"
#include "vector/physical.h"

namespace skep {
namespace {

constexpr int64_t kAllLines = std::numeric_limits<int64_t>::max();

// How a table's records lie in lines.
struct LineLayout {
  explicit LineLayout(const Properties& properties)
      : delimiter(Lookup(properties, "textinputformat.record.delimiter").value_or("")),
        header_lines(LineCount(properties, "skip.header.line.count")),
        footer_lines(LineCount(properties, "skip.footer.line.count")) {}

  static int64_t LineCount(const Properties& properties, std::string_view key) {
    const std::string_view text = Lookup(properties, key).value_or("0");
    const auto count = ParseIntegerAs<int32_t>(text);
    if (!count || *count < 0) {
      throw Error(ErrorCode::kInvalidSetting, "{} is '{}', but must be a count", key, text);
    }
    return *count;
  }

  std::string delimiter;
  int64_t header_lines;
  int64_t footer_lines;
};

class TextBatchReader final : public BatchReader {
 public:
  TextBatchReader(LineReader lines, int64_t start, int64_t max_rows,
                  std::unique_ptr<RowDecoder> decoder)
      : lines_(std::move(lines)),
        start_(start),
        max_rows_(max_rows),
        decoder_(std::move(decoder)) {}

  Batch Next() override {
    if (next_row_ >= max_rows_) return {};
    const Records& records = lines_.Next(std::min<int64_t>(kBatchRows, max_rows_ - next_row_));
    decoder_->Start(records);
    const Batch batch{.first_row = next_row_, .rows = records.items.size()};
    next_row_ += std::ssize(records.items);
    return batch;
  }

  void Read(size_t request, Selection rows, Vector& out) override {
    decoder_->Read(request, rows, out);
  }

  std::optional<int64_t> ByteOffset(size_t row) const override {
    return start_ + lines_.OffsetOf(row);
  }

 private:
  LineReader lines_;
  int64_t start_;  // of the lines' stream, in the file
  int64_t max_rows_;
  std::unique_ptr<RowDecoder> decoder_;
  int64_t next_row_ = 0;
};

class TextReader final : public RowFileReader {
 public:
  TextReader(std::shared_ptr<const InputFile> input, const FormatOptions& options,
             const SerDe& serde)
      : RowFileReader(std::move(input), options),
        serde_(serde),
        layout_(options.properties),
        codec_(CodecOfPath(file()->path())) {
    splittable_ = codec_ == HadoopCodec::kNone && layout_.delimiter.empty() &&
                  layout_.footer_lines == 0 && file()->size() > kSectionBytes;
    // Only the first section skips the header, so it must hold all of it.
    if (splittable_ && layout_.header_lines > 0) {
      splittable_ = Lines(0).Skip(layout_.header_lines) == layout_.header_lines;
    }
    DivideIntoSections(splittable_);
  }

  std::unique_ptr<BatchReader> Read(size_t section,
                                    std::vector<ColumnRequest> requests) const override {
    int64_t max_rows = kAllLines;
    if (layout_.footer_lines > 0) {
      max_rows = Lines(section).Skip(kAllLines) - layout_.header_lines - layout_.footer_lines;
    }
    LineReader lines = Lines(section);
    if (section == 0) lines.Skip(layout_.header_lines);
    return std::make_unique<TextBatchReader>(
        std::move(lines), static_cast<int64_t>(section) * kSectionBytes, max_rows,
        serde_.Decoder(options(), std::move(requests)));
  }

 private:
  LineReader Lines(size_t section) const {
    LineReader::Options range{.delimiter = layout_.delimiter, .starts_within_line = section > 0};
    if (splittable_) range.last_start = kSectionBytes;
    const int64_t offset = static_cast<int64_t>(section) * kSectionBytes;
    return {Decompressing(codec_, std::make_unique<FileSource>(file(), offset)), std::move(range)};
  }

  const SerDe& serde_;
  LineLayout layout_;
  HadoopCodec codec_;
  bool splittable_ = false;
};

class TextWriter final : public ChunkWriter {
 public:
  TextWriter(std::unique_ptr<OutputFile> file, const FormatOptions& options, const SerDe& serde)
      : file_(std::move(file)),
        compressor_(CodecOfPath(file_->path())),
        layout_(options.properties),
        line_end_(layout_.delimiter.empty() ? "\n" : layout_.delimiter),
        encoder_(serde.Encoder(options, layout_.delimiter.empty())) {
    // Readers skip these lines in every file, and would otherwise lose rows.
    if (layout_.header_lines > 0) text_ = encoder_->Header();
    AppendBlankLines(layout_.header_lines);
  }

  void Write(DataChunk& chunk) override {
    encoder_->Start(chunk);
    for (size_t row = 0, rows = chunk.size(); row < rows; ++row) {
      const size_t start = text_.size();
      encoder_->AppendRecord(row, text_);
      if (!layout_.delimiter.empty() && text_.find(line_end_, start) != std::string::npos) {
        throw Error(ErrorCode::kInvalidValue, "A row holds the record delimiter {:?}", line_end_);
      }
      EndLine();
    }
  }

  void Close() override {
    AppendBlankLines(layout_.footer_lines);
    Flush();
    file_->Append(compressor_.Finish());
    file_->Close();
  }

 private:
  static constexpr size_t kFlushBytes = size_t{1} << 20;

  void EndLine() {
    text_ += line_end_;
    if (text_.size() >= kFlushBytes) Flush();
  }

  void AppendBlankLines(int64_t count) {
    for (int64_t line = 0; line < count; ++line) EndLine();
  }

  void Flush() {
    file_->Append(compressor_.Compress(text_));
    text_.clear();
  }

  std::unique_ptr<OutputFile> file_;
  Compressor compressor_;
  LineLayout layout_;
  std::string line_end_;
  std::unique_ptr<RowEncoder> encoder_;
  std::string text_;
};

using TextFileFormat = ContainerFormat<TextReader, TextWriter, SerDe>;

}  // namespace

std::unique_ptr<FileFormat> MakeTextFormat(const SerDe& serde) {
  return std::make_unique<TextFileFormat>(serde);
}

std::string_view NewFileExtension(const FileFormat& format, const FormatOptions& options) {
  const bool is_text = dynamic_cast<const TextFileFormat*>(&format) != nullptr;
  return is_text ? ExtensionOf(OutputCodec(options.properties)) : "";
}

const FileFormat& TextFormat() {
  static const TextFileFormat kFormat(LazySimpleSerDe());
  return kFormat;
}

}  // namespace skep
