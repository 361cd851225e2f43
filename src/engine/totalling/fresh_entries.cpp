#include "engine/totalling/fresh_entries.h"

namespace skep {

using duckdb::DictionaryVector;

Vector FreshEntries::Among(Vector& values, idx_t rows) {
  const Vector& entries = DictionaryVector::Child(values);
  if (const std::string& id = DictionaryVector::DictionaryId(values); id != dictionary_) {
    dictionary_ = id;
    is_seen_.assign(entries.size(), 0);
  }
  const duckdb::sel_t* const codes = DictionaryVector::SelVector(values).data();
  duckdb::SelectionVector fresh(rows);
  duckdb::sel_t* const out = fresh.data();
  uint8_t* const is_seen = is_seen_.data();
  idx_t count = 0;
  for (idx_t row = 0; row < rows; ++row) {
    const duckdb::sel_t code = out[count] = codes[row];
    count += 1 - std::exchange(is_seen[code], 1);
  }
  return Vector(entries, fresh, count);
}

}  // namespace skep
