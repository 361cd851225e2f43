#include "vector/column_cells.h"

#include "types/cell_text.h"
#include "vector/physical.h"

namespace skep {

using Layout = duckdb::PhysicalType;

struct ColumnCells::Source {
  // As in a vector, a map's entries have the map's own type.
  void Open(const Vector& vector, const Type& type) {
    vector.ToUnifiedFormat(format);
    layout = vector.GetType().InternalType();
    is_void = type.Is(TypeKind::kVoid);
    is_union = type.Is(TypeKind::kUnion);
    if (layout == Layout::LIST) {
      children = std::vector<Source>(1);
      children[0].Open(duckdb::ListVector::GetChild(vector),
                       type.Is(TypeKind::kMap) ? type : type.child(0));
    } else if (layout == Layout::STRUCT) {
      const auto& fields = duckdb::StructVector::GetEntries(vector);
      children = std::vector<Source>(fields.size());
      const size_t first = is_union ? 1 : 0;
      for (size_t i = 0; i < fields.size(); ++i) {
        children[i].Open(fields[i], i < first ? TypeKind::kTinyInt : type.child(i - first));
      }
    }
  }

  duckdb::UnifiedVectorFormat format;
  Layout layout = Layout::INVALID;
  bool is_void = false;
  bool is_union = false;
  std::vector<Source> children;
};

namespace {

// One row of a vector, with the accessors of Value.
class Cell {
 public:
  // A list's elements, or a struct's fields.
  class Items {
   public:
    Items(const ColumnCells::Source& parent, duckdb::list_entry_t range)
        : parent_(parent), range_(range) {}

    size_t size() const { return range_.length; }
    Cell operator[](size_t i) const {
      if (parent_.layout == Layout::LIST) return {parent_.children[0], range_.offset + i};
      return {parent_.children.at(i), range_.offset};
    }

   private:
    const ColumnCells::Source& parent_;
    duckdb::list_entry_t range_;
  };

  Cell(const ColumnCells::Source& source, idx_t row)
      : source_(source), at_(source.format.sel->get_index(row)) {}

  bool IsNull() const {
    return !IsValid() || source_.is_void || (source_.is_union && !items()[0].IsValid());
  }
  bool boolean() const { return As<bool>(); }
  int64_t integer() const {
    switch (source_.layout) {
      case Layout::INT64:
        return As<int64_t>();
      case Layout::INT32:
        return As<int32_t>();
      case Layout::INT16:
        return As<int16_t>();
      default:
        return As<int8_t>();
    }
  }
  Int128 wide() const {
    return source_.layout == Layout::INT64 ? As<int64_t>() : FromHuge(As<duckdb::hugeint_t>());
  }
  double real() const { return source_.layout == Layout::FLOAT ? As<float>() : As<double>(); }
  std::string_view bytes() const { return View(As<duckdb::string_t>()); }
  Items items() const {
    if (source_.layout == Layout::LIST) return {source_, As<duckdb::list_entry_t>()};
    return {source_, {at_, source_.children.size()}};
  }

 private:
  bool IsValid() const { return source_.format.validity.RowIsValid(at_); }
  template <typename T>
  const T& As() const {
    return duckdb::UnifiedVectorFormat::GetDataUnsafe<T>(source_.format)[at_];
  }

  const ColumnCells::Source& source_;
  idx_t at_;
};

}  // namespace

ColumnCells::ColumnCells(const DataChunk& chunk, size_t column, const Type& type,
                         const TimeZone& zone)
    : source_(std::make_unique<Source>()), size_(chunk.size()), type_(type), zone_(zone) {
  source_->Open(chunk.data[column], type);
}

ColumnCells::ColumnCells(ColumnCells&& other) noexcept = default;
ColumnCells::~ColumnCells() = default;

bool ColumnCells::MayHaveNull() const {
  return source_->format.validity.CanHaveNull() || source_->is_void || source_->is_union;
}

bool ColumnCells::IsNull(size_t row) const { return Cell(*source_, row).IsNull(); }
int64_t ColumnCells::Integer(size_t row) const { return Cell(*source_, row).integer(); }
double ColumnCells::Real(size_t row) const { return Cell(*source_, row).real(); }

void ColumnCells::AppendCell(size_t row, std::string& out) const {
  cell_text::AppendPlain(Cell(*source_, row), type_, zone_, out);
}

void ColumnCells::AppendJson(size_t row, std::string& out) const {
  cell_text::AppendAsJson(Cell(*source_, row), type_, zone_, out);
}

}  // namespace skep
