#include "engine/scan/key_bitmap.h"

#include "engine/scan/row_lists.h"

namespace skep {

KeyBitmap::KeyBitmap(int64_t low, int64_t high, bool has_null)
    : low_(static_cast<uint32_t>(low)),
      size_(high < low ? 0 : static_cast<uint32_t>(high) - low_ + 1),
      has_null_(has_null),
      words_((size_ / 32) + 1) {}

idx_t KeyBitmap::Select(const Vector& column, idx_t count, uint64_t offset,
                        duckdb::SelectionVector& passed) const {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(format);
  const uint64_t* const valid = format.validity.GetData();
  const BitsFrom bits{words_.data(), low_ - static_cast<uint32_t>(offset), size_};
  passed.Initialize(count);
  duckdb::sel_t* const out = passed.data();
  idx_t kept = 0;
  WithKeyType(column.GetType(), [&]<typename T>(T /*zero*/) {
    const T* const values = duckdb::UnifiedVectorFormat::GetData<T>(format);
    if constexpr (sizeof(T) >= sizeof(uint32_t)) {
      if (!format.sel->IsSet() && !(has_null_ && valid != nullptr)) {
        const auto* const numbers = reinterpret_cast<const std::make_unsigned_t<T>*>(values);
        kept = KeepValid(valid, out, ListInBits(numbers, count, bits, out));
        return;
      }
    }
    idx_t found = 0;
    for (idx_t row = 0; row < count; ++row) {
      const idx_t at = format.sel->get_index(row);
      out[found] = static_cast<duckdb::sel_t>(row);
      found += format.validity.RowIsValid(at) ? bits.At(static_cast<uint32_t>(values[at]))
                                              : uint32_t{has_null_};
    }
    kept = found;
  });
  return kept;
}

}  // namespace skep
