#include "formats/parquet/value_reader.h"

#include "formats/parquet/bit_unpacking.h"
#include "formats/parquet/null_bits.h"
#include "formats/parquet/plain_decoder.h"
#include "formats/parquet/prefetch.h"
#include "formats/parquet/rare_encodings.h"
#include "types/holds_bytes.h"

namespace skep::parquet_format {
namespace {

using duckdb::FlatVector;

// Calls visit with a value of some type that is `width` bytes wide.
template <typename Visit>
void WithWidth(size_t width, Visit visit) {
  switch (width) {
    case 1:
      visit(uint8_t{});
      break;
    case 2:
      visit(uint16_t{});
      break;
    case 4:
      visit(uint32_t{});
      break;
    case 8:
      visit(uint64_t{});
      break;
    default:
      visit(std::array<uint64_t, 2>{});
  }
}

template <typename T>
void Gather(const T* __restrict values, const uint32_t* __restrict indexes, size_t count,
            T* __restrict out) {
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) out[i] = values[indexes[i]];
}

}  // namespace

ValueReader::ValueReader(const LeafType& leaf, DictionaryCache& dictionaries, bool flat_only)
    : leaf_(leaf),
      dictionaries_(dictionaries),
      width_(duckdb::GetTypeIdSize(PhysicalType(leaf.type).InternalType())),
      is_string_(HoldsBytes(leaf.type)),
      gives_dictionary_vectors_(is_string_ && !flat_only) {}

void ValueReader::StartPage(const DataPage& page, PageReader& pages) {
  pages_ = &pages;
  page_ = page.values;
  std::string_view bytes = page_.view;
  const bool is_boolean = leaf_.storage == Storage::kBoolean;
  const bool uses_dictionary =
      page.encoding == Encoding::kRleDictionary || page.encoding == Encoding::kPlainDictionary;
  page_has_indexes_ = is_boolean || uses_dictionary;
  if (is_boolean) {
    dictionary_ = Dictionary::OfBooleans();
    if (page.encoding == Encoding::kPlain) {
      page_indexes_ = HybridDecoder::Packed(bytes, 1);
    } else if (page.encoding == Encoding::kRle) {
      page_indexes_ = {bytes.empty() ? bytes : TakeSized(bytes), 1};
    } else {
      ThrowCorrupt("a page's encoding does not suit its type");
    }
  } else if (uses_dictionary) {
    page_indexes_ = {};
    if (bytes.empty()) return;  // all of its rows are NULL
    page_indexes_ = {bytes.substr(1), static_cast<uint8_t>(bytes.front())};
  } else if (page.encoding != Encoding::kPlain) {
    page_ = TranscodeToPlain(page, *pages.chunk().descriptor);
  }
}

void ValueReader::Skip(size_t count) {
  if (page_has_indexes_) {
    page_indexes_.Skip(count);
  } else {
    SkipPlain(leaf_, page_.view, count);
  }
}

uint32_t* ValueReader::ReserveIndexes(size_t count) {
  const size_t kept = holds_indexes_ ? count_ : 0;
  const size_t needed = count + HybridDecoder::kSlack;
  // A dictionary vector that was handed out may still be using them.
  if (needed > indexes_.Capacity() || indexes_.sel_data().use_count() > 1) {
    duckdb::SelectionVector fresh(
        std::max<size_t>(needed + kept, kBatchRows + HybridDecoder::kSlack));
    std::copy_n(indexes_.data(), kept, fresh.data());
    indexes_ = std::move(fresh);
  }
  return indexes_.data();
}

uint8_t* ValueReader::ReserveValues(size_t count, Vector& out) {
  if (count > FlatVector::GetCapacity(out)) out.Reserve(count);
  return FlatVector::GetDataMutable(out);
}

void ValueReader::ReadIndexes(const Picks& picks, uint32_t* out) {
  const uint32_t size = dictionary_->size();
  // In a wide table, the other columns have pushed it out of the cache since the last batch.
  if (const size_t bytes = size * width_; !gives_dictionary_vectors_ && bytes <= 16 * picks.count) {
    Prefetch(dictionary_->values(), bytes);
  }
  page_indexes_.Read(picks, out);
  if (uint64_t{1} << page_indexes_.width() > size && Greatest(out, picks.count) >= size) {
    ThrowCorrupt("an index is outside its dictionary");
  }
}

void ValueReader::LookUp(size_t count, size_t first, Vector& out) {
  if (count == 0) return;
  uint8_t* values = ReserveValues(first + count, out);
  WithWidth(width_, [&]<typename T>(T) {
    Gather(static_cast<const T*>(dictionary_->values()), indexes_.data(), count,
           reinterpret_cast<T*>(values) + first);
  });
  if (is_string_ && std::exchange(kept_alive_, dictionary_.get()) != dictionary_.get()) {
    KeepAlive(dictionary_, out);
  }
}

void ValueReader::ReadFirstAlone(const Picks& picks, Vector& out) {
  std::array<uint32_t, 1 + HybridDecoder::kSlack> index{};
  page_indexes_.Read(picks, index.data());
  const DictionaryPage dictionary = pages_->LoadDictionary();
  if (index[0] >= dictionary.entries) ThrowCorrupt("an index is outside its dictionary");
  std::string_view entries = dictionary.values.view;
  DecodePlain(leaf_, entries, {index.data(), 1}, ReserveValues(1, out));
  if (is_string_ && !FlatVector::GetData<duckdb::string_t>(out)->IsInlined()) {
    KeepAlive(dictionary.values.owner, out);
  }
  holds_indexes_ = false;
}

void ValueReader::Read(const Picks& picks, Vector& out) {
  if (picks.count == 0) return;
  const bool is_first_alone = std::exchange(is_unread_, false) && picks.count == 1;
  if (page_has_indexes_ && dictionary_ == nullptr && !is_first_alone) {
    dictionary_ = dictionaries_.Get(leaf_, *pages_);
  }
  if (page_has_indexes_ && dictionary_ == nullptr) {
    ReadFirstAlone(picks, out);
  } else if (!page_has_indexes_) {
    if (std::exchange(holds_indexes_, false)) LookUp(count_, 0, out);
    DecodePlain(leaf_, page_.view, picks,
                ReserveValues(count_ + picks.count, out) + count_ * width_);
    if (is_string_ && std::exchange(kept_alive_, page_.owner.get()) != page_.owner.get()) {
      KeepAlive(page_.owner, out);
    }
  } else if (holds_indexes_) {
    ReadIndexes(picks, ReserveIndexes(count_ + picks.count) + count_);
  } else {
    ReadIndexes(picks, ReserveIndexes(picks.count));
    LookUp(picks.count, count_, out);
  }
  count_ += picks.count;
  pages_->ReleaseIfAtEnd();
}

void ValueReader::Finish(const uint64_t* nulls, size_t size, Vector& out) {
  const bool has_nulls = count_ < size;
  has_seen_null_ |= has_nulls;
  const bool has_indexes = holds_indexes_ && count_ > 0;
  if (has_indexes && has_nulls) {
    SpreadValues(ReserveIndexes(size), sizeof(uint32_t), count_, nulls, size, dictionary_->size());
  }
  if (has_indexes && gives_dictionary_vectors_) {
    // Going back to the entries without a NULL would void what is cached under the others' id.
    out.Dictionary(has_seen_null_ ? dictionary_->EntriesWithNull() : dictionary_->entries(),
                   indexes_, size);
  } else {
    uint8_t* values = ReserveValues(size, out);
    if (has_indexes) {
      LookUp(size, 0, out);
    } else if (count_ == 0) {
      std::memset(values, 0, size * width_);
    } else if (has_nulls) {
      SpreadValues(values, width_, count_, nulls, size);
    }
    if (has_nulls) SetNulls(nulls, size, out);
    FlatVector::SetSize(out, size);
    indexes_ = {};  // the next column gets the same buffer, while it is still in the CPU's cache
  }
  count_ = 0;
  holds_indexes_ = true;
  kept_alive_ = nullptr;
}

}  // namespace skep::parquet_format
