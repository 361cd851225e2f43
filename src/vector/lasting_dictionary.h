#pragma once

#include "vector/physical.h"

namespace skep {

// Whether it is a dictionary vector whose id says when a later batch has the same entries.
inline bool HasLastingDictionary(const Vector& values) {
  return values.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR &&
         !duckdb::DictionaryVector::DictionaryId(values).empty() &&
         duckdb::DictionaryVector::SelVector(values).IsSet();
}

}  // namespace skep
