#include "engine/cache/column_packer.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>

namespace skep {
namespace {

size_t Aligned(size_t bytes) { return (bytes + 15) / 16 * 16; }

bool IsString(const Type& type) {
  return PhysicalType(type).InternalType() == duckdb::PhysicalType::VARCHAR;
}

size_t NumberWidth(const Type& type) {
  return IsString(type) ? sizeof(int32_t)
                        : duckdb::GetTypeIdSize(PhysicalType(type).InternalType());
}

// Takes any values of T's size as integers, as floats have no order that it could use.
template <typename T>
class NumberPacker : public ColumnPacker {
 public:
  NumberPacker(const Type& type, size_t rows)
      : column_(std::make_shared<PackedColumn>(type, rows)), null_bits_((rows + 7) / 8) {
    numbers_.reserve(rows);
    column_->zones.resize((rows + kBatchRows - 1) / kBatchRows);
  }

  void Add(const Vector& values, size_t count) override {
    duckdb::UnifiedVectorFormat format;
    values.ToUnifiedFormat(format);
    AddEach(format, count, [data = format.data](size_t at) {
      T number = 0;
      std::memcpy(&number, data + (at * sizeof number), sizeof number);
      return number;
    });
  }

  size_t bytes() const override { return column_->rows * sizeof(T); }

  std::shared_ptr<const PackedColumn> Finish(duckdb::BufferManager& buffers) override {
    Pack(0, buffers);
    return column_;
  }

 protected:
  PackedColumn& column() { return *column_; }
  std::shared_ptr<const PackedColumn> result() const { return column_; }

  // A NULL becomes 0.
  template <typename NumberAt>
  void AddEach(const duckdb::UnifiedVectorFormat& format, size_t count, const NumberAt& number_at) {
    const size_t first = numbers_.size();
    numbers_.resize(first + count);
    T* const numbers = &numbers_[first];
    if (format.validity.CannotHaveNull() && !format.sel->IsSet()) {
      for (size_t i = 0; i < count; ++i) numbers[i] = number_at(i);
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      if (const size_t at = format.sel->get_index(i); format.validity.RowIsValid(at)) {
        numbers[i] = number_at(at);
      } else {
        null_bits_[(first + i) / 8] |= 1U << ((first + i) % 8);
        column_->zones[(first + i) / kBatchRows].has_null = true;
      }
    }
  }

  // Leaves `more_bytes` free at `entry_starts`.
  duckdb::BufferHandle Pack(size_t more_bytes, duckdb::BufferManager& buffers) {
    PackedColumn& column = *column_;
    const auto [least, most] = MeasureZones();
    column.base = least;
    const UInt128 span = static_cast<UInt128>(most) - static_cast<UInt128>(least);
    for (column.width = 1; column.width < sizeof(T) && span >> (8 * column.width) != 0;) {
      column.width *= 2;
    }
    if (std::ranges::none_of(column.zones, &PackedColumn::Zone::has_null)) null_bits_.clear();
    column.null_bits = Aligned(column.rows * column.width);
    column.entry_starts = column.null_bits + Aligned(null_bits_.size());
    column.bytes = column.entry_starts + more_bytes;
    duckdb::BufferHandle pin = buffers.Allocate(duckdb::MemoryTag::EXTERNAL_FILE_CACHE,
                                                column.bytes, /*can_destroy=*/true);
    column.block = pin.GetBlockHandle();
    uint8_t* const block = pin.GetDataMutable();
    WithSignedOfWidth(column.width, [&]<typename Stored>(Stored /*zero*/) {
      if constexpr (sizeof(Stored) <= sizeof(T)) Store<UnsignedOf<Stored>>(block);
    });
    std::ranges::copy(null_bits_, block + column.null_bits);
    return pin;
  }

 private:
  static constexpr T kHighest = static_cast<T>(static_cast<UnsignedOf<T>>(-1) >> 1);

  // Returns the bounds of all, which for strings take in the number of NULL.
  std::pair<Int128, Int128> MeasureZones() {
    std::optional<std::pair<Int128, Int128>> all;
    if (column_->entries > 0) all.emplace(0, 0);
    for (size_t first = 0; first < numbers_.size(); first += kBatchRows) {
      PackedColumn::Zone& zone = column_->zones[first / kBatchRows];
      const size_t end = std::min(first + kBatchRows, numbers_.size());
      T min = kHighest;
      T max = -kHighest - 1;
      const auto take = [&](size_t row) {
        min = std::min(min, numbers_[row]);
        max = std::max(max, numbers_[row]);
      };
      for (size_t row = first; row < end && !zone.has_null; ++row) take(row);
      for (size_t row = first; row < end && zone.has_null; ++row) {
        if ((null_bits_[row / 8] >> (row % 8) & 1) == 0) take(row);
      }
      zone.has_value = min <= max;
      if (!zone.has_value) continue;
      zone.min = min;  // NOLINT(bugprone-signed-char-misuse): it is a number
      zone.max = max;  // NOLINT(bugprone-signed-char-misuse)
      all = all ? std::pair(std::min(all->first, zone.min), std::max(all->second, zone.max))
                : std::pair(zone.min, zone.max);
    }
    return all.value_or(std::pair<Int128, Int128>());
  }

  template <typename Stored>
  void Store(uint8_t* __restrict block) const {
    const auto base = static_cast<Stored>(column_->base);
    const T* const numbers = numbers_.data();
    for (size_t row = 0, rows = numbers_.size(); row < rows; ++row) {
      const auto distance = static_cast<Stored>(static_cast<Stored>(numbers[row]) - base);
      std::memcpy(block + (row * sizeof distance), &distance, sizeof distance);
    }
  }

  std::shared_ptr<PackedColumn> column_;
  std::vector<T> numbers_;
  std::vector<uint8_t> null_bits_;
};

class StringPacker final : public NumberPacker<int32_t> {
 public:
  using NumberPacker::NumberPacker;

  void Add(const Vector& values, size_t count) override {
    duckdb::UnifiedVectorFormat format;
    values.ToUnifiedFormat(format);
    const auto* const strings = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(format);
    const auto entry_at = [&](size_t at) { return EntryFor(View(strings[at])); };
    if (values.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR ||
        duckdb::DictionaryVector::DictionaryId(values).empty()) {
      return AddEach(format, count, entry_at);
    }
    if (const std::string& id = duckdb::DictionaryVector::DictionaryId(values); id != source_id_) {
      source_id_ = id;
      by_source_.clear();
    }
    AddEach(format, count, [&](size_t at) {
      if (at >= by_source_.size()) by_source_.resize(at + 1);
      if (by_source_[at] == 0) by_source_[at] = entry_at(at);
      return by_source_[at];
    });
  }

  size_t bytes() const override { return NumberPacker::bytes() + StartsBytes() + text_.size(); }

  std::shared_ptr<const PackedColumn> Finish(duckdb::BufferManager& buffers) override {
    column().entries = starts_.size() - 1;
    duckdb::BufferHandle pin = Pack(StartsBytes() + text_.size(), buffers);
    column().entry_bytes = column().entry_starts + StartsBytes();
    std::memcpy(pin.GetDataMutable() + column().entry_starts, starts_.data(), StartsBytes());
    std::ranges::copy(text_, reinterpret_cast<char*>(pin.GetDataMutable() + column().entry_bytes));
    return result();
  }

 private:
  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  size_t StartsBytes() const { return starts_.size() * sizeof(uint32_t); }

  // It stops looking for repeats once they are too few for a dictionary.
  int32_t EntryFor(std::string_view text) {
    const auto next = static_cast<int32_t>(starts_.size() - 1);
    if (std::cmp_less_equal(next, column().MostDictionaryEntries())) {
      if (const auto found = by_text_.find(text); found != by_text_.end()) return found->second;
      by_text_.emplace(text, next);
    }
    text_ += text;
    starts_.push_back(static_cast<uint32_t>(text_.size()));
    return next;
  }

  std::string text_;
  std::vector<uint32_t> starts_ = {0, 0};
  boost::unordered_flat_map<std::string, int32_t, Hash, std::equal_to<>> by_text_;
  // For the file's own dictionary; 0 where an entry has not been met.
  std::string source_id_;
  std::vector<int32_t> by_source_;
};

}  // namespace

std::unique_ptr<ColumnPacker> ColumnPacker::For(const Type& type, size_t rows) {
  if (IsString(type)) return std::make_unique<StringPacker>(type, rows);
  return WithSignedOfWidth(NumberWidth(type),
                           [&]<typename T>(T /*zero*/) -> std::unique_ptr<ColumnPacker> {
                             return std::make_unique<NumberPacker<T>>(type, rows);
                           });
}

size_t ColumnPacker::LeastBytes(const Type& type, size_t rows) { return rows * NumberWidth(type); }

}  // namespace skep
