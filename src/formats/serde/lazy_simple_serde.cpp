#include <algorithm>
#include <bit>

#include "common/error.h"
#include "common/properties.h"
#include "formats/serde/byte_mask.h"
#include "formats/serde/cell_decoder.h"
#include "formats/serde/cell_encoder.h"
#include "formats/serde/charset.h"
#include "formats/serde/serde.h"

namespace skep {
namespace {

// The bytes of a block that an escape is before. `carry` says the same of the next block's first.
uint64_t EscapedBytes(uint64_t escapes, uint64_t& carry) {
  uint64_t escaped = std::exchange(carry, 0);
  for (escapes &= ~escaped; escapes != 0;) {
    const uint64_t escape = escapes & -escapes;
    escaped |= escape << 1;
    carry = escape >> (kMaskBytes - 1);
    escapes &= ~(escape | escape << 1);
  }
  return escaped;
}

// On the first Read of a batch it finds where fields end, up to the last requested column. Each
// Read then parses one column of the selected rows only.
class LazySimpleDecoder final : public RowDecoder {
 public:
  // `delimiter` is between columns; if it is empty, the first separator is.
  LazySimpleDecoder(const FormatOptions& options, std::vector<ColumnRequest> requests,
                    std::string delimiter)
      : columns_(options.declared),
        requests_(std::move(requests)),
        cell_decoder_(options),
        delimiter_(std::move(delimiter)),
        strict_(IsTrue(options.properties, kStrictText)),
        width_(strict_ ? columns_.size() : 0) {
    for (const ColumnRequest& request : requests_) width_ = std::max(width_, request.column + 1);
  }

  void Start(const Records& records) override {
    records_ = &records;
    indexed_ = false;
    fault_.reset();
  }

  const RecordFault* FirstFault() const override { return fault_ ? &*fault_ : nullptr; }

  void Read(size_t request, Selection rows, Vector& out) override {
    if (!std::exchange(indexed_, true)) {
      const size_t room = (records_->items.size() * width_) + kMaskBytes;
      if (field_ends_.size() < room) field_ends_.resize(room);
      if (delimiter_.empty()) {
        IndexFields();
      } else {
        IndexDelimitedFields();
      }
      CheckFieldCounts();
    }
    const size_t gap = std::max<size_t>(delimiter_.size(), 1);
    const size_t column = requests_[request].column;
    const bool takes_rest =
        cell_decoder_.syntax().last_field_takes_rest && column + 1 == columns_.size();
    cells_.resize(rows.count);
    for (size_t i = 0; i < rows.count; ++i) {
      const std::string_view record = records_->items[rows[i]];
      const uint32_t* end = &field_ends_[(rows[i] * width_) + column];
      const size_t begin = column == 0 ? 0 : end[-1] + gap;
      cells_[i] = begin > record.size()
                      ? Cell()
                      : Cell(record.data() + begin, (takes_rest ? record.size() : *end) - begin);
    }
    cell_decoder_.Decode(cells_, columns_[column].type, requests_[request].type, records_->buffer,
                         out);
    if (const auto& unparsed = cell_decoder_.unparsed()) {
      const auto& items = records_->items;
      const auto after = std::ranges::upper_bound(items, unparsed->text.data(), {}, &Cell::data);
      NoteFault(after - items.begin() - 1, column,
                DescribeUnparsed(columns_[column].name, unparsed->text, unparsed->type));
    }
  }

 private:
  void NoteFault(size_t record, size_t column, std::string_view description) {
    if (fault_ && std::pair(fault_->record, fault_column_) <= std::pair(record, column)) return;
    fault_column_ = column;
    const std::string delimiter =
        delimiter_.empty() ? cell_decoder_.syntax().separators.substr(0, 1) : delimiter_;
    fault_ = {record, fmt::format("{} The table's delimiter is {:?}.", description, delimiter)};
  }

  // Lines lack fields whenever a column has been added. One with no delimiter at all, though, most
  // likely has another than the declared one, and only the first of a batch is looked at for that.
  void CheckFieldCounts() {
    const auto& items = records_->items;
    for (size_t row = 0; row < (strict_ ? items.size() : std::min<size_t>(items.size(), 1));
         ++row) {
      const std::span ends(&field_ends_[row * width_], width_);
      const size_t fields = 1 + (std::ranges::find(ends, items[row].size()) - ends.begin());
      if (fields < width_ && (strict_ || (fields == 1 && !items[row].empty()))) {
        return NoteFault(row, fields,
                         fmt::format("column {}: {:.60?} has no such field.", columns_[fields].name,
                                     items[row]));
      }
      if (strict_ && fields > width_ && !cell_decoder_.syntax().last_field_takes_rest) {
        return NoteFault(row, fields,
                         fmt::format("column {}: {:.60?} follows it.", columns_.back().name,
                                     items[row].substr(ends.back())));
      }
    }
  }

  // Fields that a record lacks all end where it does, and so begin past its end.
  void IndexFields() {
    const char separator = cell_decoder_.syntax().separators[0];
    const std::optional<char> escape = cell_decoder_.syntax().escape;
    const size_t width = width_;
    uint32_t* ends = field_ends_.data();
    for (const std::string_view record : records_->items) {
      size_t found = 0;
      uint64_t carry = 0;
      for (size_t offset = 0; offset < record.size() && found < width; offset += kMaskBytes) {
        const char* block = record.data() + offset;
        uint64_t mask = MaskOf(block, separator) & LowBits(record.size() - offset);
        if (escape && escape != separator) mask &= ~EscapedBytes(MaskOf(block, *escape), carry);
        found += StorePositions(mask, offset, width - found, ends + found);
      }
      for (; found < width; ++found) ends[found] = record.size();
      ends += width;
    }
  }

  void IndexDelimitedFields() {
    uint32_t* end = field_ends_.data();
    for (const std::string_view record : records_->items) {
      for (size_t field = 0, begin = 0; field < width_; ++field) {
        *end = std::min(record.find(delimiter_, begin), record.size());
        begin = *end++ + delimiter_.size();
      }
    }
  }

  // Stores at least `wanted` positions if there are so many, and returns how many bits are set.
  // Going in groups, with junk after the last, spares a mispredicted branch per block.
  static size_t StorePositions(uint64_t mask, uint32_t offset, size_t wanted, uint32_t* out) {
    constexpr size_t kGroup = 4;
    const size_t count = std::popcount(mask);
    for (size_t stored = 0; stored < std::min(count, wanted); stored += kGroup) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kGroup; ++i) {
        out[stored + i] = offset + std::countr_zero(mask | uint64_t{1} << (kMaskBytes - 1));
        mask &= mask - 1;
      }
    }
    return count;
  }

  Schema columns_;
  std::vector<ColumnRequest> requests_;
  CellDecoder cell_decoder_;
  std::string delimiter_;
  bool strict_;
  size_t width_;
  std::optional<RecordFault> fault_;
  size_t fault_column_ = 0;
  const Records* records_ = nullptr;
  bool indexed_ = false;
  std::vector<uint32_t> field_ends_;  // `width_` per record, counted from its start
  std::vector<Cell> cells_;
};

class LazySimpleEncoder final : public RowEncoder {
 public:
  LazySimpleEncoder(const FormatOptions& options, bool in_lines, const std::string& delimiter)
      : columns_(options.declared),
        cell_encoder_(options,
                      in_lines ? CellEncoder::Container::kLines : CellEncoder::Container::kRecords),
        delimiter_(delimiter.empty() ? cell_encoder_.syntax().separators.substr(0, 1) : delimiter),
        checks_delimiter_(!delimiter.empty() && !IsTrue(options.properties, kAllowAmbiguousText)) {}

  void Start(DataChunk& chunk) override { cell_encoder_.Start(chunk); }

  void AppendRecord(size_t row, std::string& out) override {
    for (size_t column = 0; column < columns_.size(); ++column) {
      const size_t start = out.size();
      cell_encoder_.AppendCell(column, row, out);
      const size_t end = out.size();
      for (const char byte : delimiter_) out += byte;
      if (checks_delimiter_ && out.find(delimiter_, start) < end) {
        throw Error(ErrorCode::kInvalidValue,
                    "The value {:.80?} of {} runs into the delimiter {:?}",
                    out.substr(start, end - start), columns_[column].name, delimiter_);
      }
      if (column + 1 == columns_.size()) out.resize(end);
    }
  }

  std::string Header() const override {
    std::string header;
    for (const Field& column : columns_) {
      if (!header.empty()) header += delimiter_;
      header += column.name;
    }
    return header;
  }

 private:
  Schema columns_;
  CellEncoder cell_encoder_;
  std::string delimiter_;
  bool checks_delimiter_;
};

class LazySimple final : public SerDe {
 public:
  std::unique_ptr<RowDecoder> Decoder(const FormatOptions& options,
                                      std::vector<ColumnRequest> requests) const override {
    return FromCharset(options.properties,
                       std::make_unique<LazySimpleDecoder>(options, std::move(requests), ""));
  }

  std::unique_ptr<RowEncoder> Encoder(const FormatOptions& options, bool in_lines) const override {
    return ToCharset(options.properties,
                     std::make_unique<LazySimpleEncoder>(options, in_lines, ""));
  }
};

// The same, except that `field.delim` is a whole string.
class MultiDelimit final : public SerDe {
 public:
  std::unique_ptr<RowDecoder> Decoder(const FormatOptions& options,
                                      std::vector<ColumnRequest> requests) const override {
    return FromCharset(options.properties, std::make_unique<LazySimpleDecoder>(
                                               options, std::move(requests), DelimiterOf(options)));
  }

  std::unique_ptr<RowEncoder> Encoder(const FormatOptions& options, bool in_lines) const override {
    FormatOptions cells = options;
    cells.properties["field.delim"] =
        "1";  // as the string's first byte is free to appear in values
    return ToCharset(options.properties,
                     std::make_unique<LazySimpleEncoder>(cells, in_lines, DelimiterOf(options)));
  }

 private:
  static std::string DelimiterOf(const FormatOptions& options) {
    const std::string_view delimiter = Lookup(options.properties, "field.delim").value_or("");
    if (delimiter.empty()) {
      throw Error(ErrorCode::kInvalidSetting, "MultiDelimitSerDe needs the property field.delim");
    }
    return std::string(delimiter);
  }
};

}  // namespace

const SerDe& MultiDelimitSerDe() {
  static const MultiDelimit kSerDe;
  return kSerDe;
}

const SerDe& LazySimpleSerDe() {
  static const LazySimple kSerDe;
  return kSerDe;
}

}  // namespace skep
