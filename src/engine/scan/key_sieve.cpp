#include "engine/scan/key_sieve.h"

#include <duckdb/common/types/hash.hpp>
#include <duckdb/storage/buffer_manager.hpp>

namespace skep {
namespace {

using duckdb::hash_t;

// The estimate may be far too low, and sealing shrinks a filter that is too large.
constexpr idx_t kRoomPerExpectedKey = 4;
constexpr idx_t kLeastRoom = 250'000;
// The keys wait in lists until their bounds are known. Those and the bitmap lie outside the memory
// limit, and each may take this part of it.
constexpr idx_t kLimitPerBuffer = 128;
constexpr idx_t kMostListBytes = idx_t{32} << 20;
constexpr uint64_t kNullPart = 0xBF58'476D'1CE4'E5B9;

template <typename T>
void Mix(const Vector& column, uint64_t offset, idx_t count, hash_t* __restrict hashes) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(format);
  const T* const values = duckdb::UnifiedVectorFormat::GetData<T>(format);
  const auto part = [&](idx_t at) { return static_cast<uint64_t>(values[at]) + offset; };
  const auto mix = [&](const auto& part_of) {
    for (idx_t row = 0; row < count; ++row) {
      hashes[row] = duckdb::MurmurHash64(hashes[row] ^ part_of(row));
    }
  };
  if (format.validity.CannotHaveNull() && !format.sel->IsSet()) return mix(part);
  mix([&](idx_t row) {
    const idx_t at = format.sel->get_index(row);
    return format.validity.RowIsValid(at) ? part(at) : kNullPart;
  });
}

// No offsets stand for zeros.
Vector HashesOf(std::span<const Vector> columns, idx_t count, std::span<const uint64_t> offsets) {
  Vector hashes(duckdb::LogicalType::HASH, count);
  auto* const out = duckdb::FlatVector::GetDataMutable<hash_t>(hashes);
  std::fill_n(out, count, 0);
  for (size_t i = 0; i < columns.size(); ++i) {
    const Vector& column = columns[i];
    WithKeyType(column.GetType(), [&]<typename T>(T /*zero*/) {
      Mix<T>(column, offsets.empty() ? 0 : offsets[i], count, out);
    });
  }
  duckdb::FlatVector::SetSize(hashes, count);
  return hashes;
}

}  // namespace

bool KeySieve::Takes(const duckdb::LogicalType& type) {
  return WithKeyType(type, [](auto /*zero*/) {});
}

bool KeySieve::List(duckdb::ClientContext& context, std::span<const Vector> keys, idx_t count) {
  std::vector<int64_t> batch;
  batch.reserve(count);
  WithKeyType(keys[0].GetType(), [&]<typename T>(T /*zero*/) {
    duckdb::UnifiedVectorFormat format;
    keys[0].ToUnifiedFormat(format);
    const T* const values = duckdb::UnifiedVectorFormat::GetData<T>(format);
    for (idx_t row = 0; row < count; ++row) {
      const idx_t at = format.sel->get_index(row);
      if (format.validity.RowIsValid(at)) batch.push_back(values[at]);
    }
  });
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;
  for (const int64_t key : batch) {
    low = std::min(low, key);
    high = std::max(high, key);
  }

  const std::scoped_lock lock(mutex_);
  if (is_hashed_) return false;
  low_ = std::min(low_, low);
  high_ = std::max(high_, high);
  listed_count_ += batch.size();
  const idx_t room =
      duckdb::BufferManager::GetBufferManager(context).GetMaxMemory() / kLimitPerBuffer;
  if (keys.size() == 1 && Int128{high_} - low_ < std::min<Int128>(KeyBitmap::kMostSpan, 8 * room) &&
      listed_count_ * sizeof(int64_t) <= std::min(kMostListBytes, room)) {
    has_null_ = has_null_ || batch.size() < count;
    listed_.push_back(std::move(batch));
    return true;
  }
  hashes_.Initialize(context, std::max(kRoomPerExpectedKey * expected_keys_, kLeastRoom));
  if (has_null_) listed_.push_back({static_cast<int64_t>(kNullPart)});
  for (const std::vector<int64_t>& earlier : std::exchange(listed_, {})) {
    Vector hashes(duckdb::LogicalType::HASH);
    std::ranges::transform(earlier, duckdb::FlatVector::GetDataMutable<hash_t>(hashes),
                           duckdb::MurmurHash64);
    duckdb::FlatVector::SetSize(hashes, earlier.size());
    hashes_.InsertHashes(hashes, duckdb::SelectionVector(), earlier.size());
  }
  is_hashed_ = true;
  return false;
}

void KeySieve::Add(duckdb::ClientContext& context, std::span<const Vector> keys, idx_t count) {
  if (bitmap_ || hashes_.IsSealed()) {
    throw duckdb::InternalException("A join was probed before it was built");
  }
  if (!is_hashed_ && List(context, keys, count)) return;
  hashes_.InsertHashes(HashesOf(keys, count, {}), duckdb::SelectionVector(), count);
}

void KeySieve::Seal(duckdb::ClientContext& context) {
  if (is_hashed_) return hashes_.Seal(context);
  KeyBitmap& bitmap = bitmap_.emplace(low_, high_, has_null_);
  for (const std::vector<int64_t>& batch : std::exchange(listed_, {})) {
    for (const int64_t key : batch) bitmap.Add(key);
  }
}

void KeySieve::Release() {
  const std::scoped_lock lock(mutex_);
  bitmap_.reset();
  listed_ = {};
  hashes_ = {};
}

idx_t KeySieve::Select(duckdb::ClientContext& context, const DataChunk& columns,
                       std::span<const uint64_t> offsets, duckdb::SelectionVector& passed) {
  std::call_once(sealed_, [&] { Seal(context); });
  if (bitmap_) return bitmap_->Select(columns.data[0], columns.size(), offsets[0], passed);
  if (!hashes_.IsUseful()) return columns.size();
  passed.Initialize(columns.size());
  return hashes_.LookupHashes(HashesOf(columns.data, columns.size(), offsets), passed,
                              columns.size());
}

}  // namespace skep
