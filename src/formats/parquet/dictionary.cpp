#include "formats/parquet/dictionary.h"

#include "formats/parquet/bit_unpacking.h"
#include "formats/parquet/plain_decoder.h"
#include "types/holds_bytes.h"

namespace skep::parquet_format {
namespace {

using duckdb::DictionaryVector;
using duckdb::FlatVector;

uint32_t CheckedSize(const LeafType& leaf, const DictionaryPage& page) {
  const size_t least_bits = leaf.storage == Storage::kBoolean ? 1
                            : leaf.storage == Storage::kBytes ? 32
                                                              : 8 * leaf.stored_width;
  if (page.entries > page.values.view.size() * 8 / least_bits) {
    ThrowCorrupt("a dictionary has fewer values than it claims");
  }
  return static_cast<uint32_t>(page.entries);
}

// Only texts become dictionary vectors, and an id takes a call to the system.
Dictionary::Entries NewEntries(const Type& type, size_t size) {
  if (HoldsBytes(type)) return DictionaryVector::CreateReusableDictionary(PhysicalType(type), size);
  return duckdb::make_buffer<duckdb::DictionaryEntry>(Vector(PhysicalType(type), size));
}

size_t ValueWidth(const Vector& vector) {
  return duckdb::GetTypeIdSize(vector.GetType().InternalType());
}

}  // namespace

Dictionary::Dictionary(const LeafType& leaf, const DictionaryPage& page)
    : size_(CheckedSize(leaf, page)), entries_(NewEntries(leaf.type, size_ + 1)) {
  Vector& vector = entries_->data;
  uint8_t* values = FlatVector::GetDataMutable(vector);
  std::string_view bytes = page.values.view;
  if (leaf.storage == Storage::kBoolean) {
    for (size_t i = 0; i < size_; ++i)
      values[i] = static_cast<uint8_t>(UnpackOne(bytes.data(), 1, i));
  } else {
    DecodePlain(leaf, bytes, Picks::First(size_), values);
  }
  std::memset(values + size_ * ValueWidth(vector), 0, ValueWidth(vector));
  FlatVector::SetSize(vector, size_);
  if (vector.GetType().InternalType() == duckdb::PhysicalType::VARCHAR) {
    KeepAlive(page.values.owner, vector);
  }
}

std::shared_ptr<const Dictionary> Dictionary::OfBooleans() {
  static const auto kBooleans = [] {
    const PooledBytes bits = AllocatePooled(1);
    *bits = 0b10;
    return std::make_shared<const Dictionary>(LeafType{.type = TypeKind::kBoolean},
                                              DictionaryPage{2, {{bits.get(), 1}, bits}});
  }();
  return kBooleans;
}

const Dictionary::Entries& Dictionary::EntriesWithNull() const {
  std::call_once(with_null_made_, [this] {
    with_null_ = DictionaryVector::CreateReusableDictionary(entries_->data.GetType(), size_ + 1);
    Vector& vector = with_null_->data;
    std::memcpy(FlatVector::GetDataMutable(vector), values(), (size_ + 1) * ValueWidth(vector));
    vector.AddHeapReference(entries_->data);
    FlatVector::SetNull(vector, size_, true);
  });
  return with_null_;
}

std::shared_ptr<const Dictionary> DictionaryCache::Get(const LeafType& leaf, PageReader& pages) {
  const std::pair key(pages.chunk().row_group, pages.chunk().column);
  {
    const std::scoped_lock lock(mutex_);
    if (auto dictionary = by_chunk_[key].lock()) return dictionary;
  }
  auto dictionary = std::make_shared<const Dictionary>(leaf, pages.LoadDictionary());
  const std::scoped_lock lock(mutex_);
  by_chunk_[key] = dictionary;
  return dictionary;
}

}  // namespace skep::parquet_format
