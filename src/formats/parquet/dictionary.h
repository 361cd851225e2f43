#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "formats/parquet/leaf_type.h"
#include "formats/parquet/page_reader.h"
#include "vector/physical.h"

namespace skep::parquet_format {

// A column chunk's distinct values, as vectors hold them. Immutable, so threads can share it.
class Dictionary {
 public:
  using Entries = duckdb::buffer_ptr<duckdb::DictionaryEntry>;

  Dictionary(const LeafType& leaf, const DictionaryPage& page);
  // False and true, whose indexes are the bits that a page of booleans stores.
  static std::shared_ptr<const Dictionary> OfBooleans();

  uint32_t size() const { return size_; }
  // One more value follows the last, all zeros, for the index that stands for NULL.
  const void* values() const { return duckdb::FlatVector::GetData(entries_->data); }

  // For dictionary vectors. DuckDB is faster on those without a NULL, so only the second has one.
  const Entries& entries() const { return entries_; }
  const Entries& EntriesWithNull() const;

 private:
  uint32_t size_;
  Entries entries_;
  mutable std::once_flag with_null_made_;
  mutable Entries with_null_;
};

// Lets the sections of a row group that are being read at once share its dictionaries.
class DictionaryCache {
 public:
  std::shared_ptr<const Dictionary> Get(const LeafType& leaf, PageReader& pages);

 private:
  std::mutex mutex_;
  std::map<std::pair<size_t, int>, std::weak_ptr<const Dictionary>> by_chunk_;
};

}  // namespace skep::parquet_format
