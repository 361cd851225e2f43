#include "engine/scan/bucket_pruning.h"

#include <array>
#include <numeric>

#include "common/parallel.h"
#include "tables/column_adapter.h"
#include "tables/hive/buckets.h"

namespace skep {
namespace {

// A file that was hashed in another way, or not at all, starts with so many keys of one bucket by a
// chance of at most 2^-40. One that shows neither them nor its end soon is not relied on.
constexpr size_t kKeysThatConvince = 40;
constexpr size_t kMostRowsChecked = 65'536;

// Compares some of a file's keys with the bucket in its name.
class KeyCheck {
 public:
  KeyCheck(const Split& split, const FileReader& file, std::vector<ColumnRequest> key_columns)
      : split_(split), file_(file), requests_(std::move(key_columns)) {}

  bool StartAgrees() {
    size_t rows_checked = 0;
    for (size_t section = 0; section < file_.sections().size(); ++section) {
      const std::unique_ptr<BatchReader> reader = file_.Read(section, requests_);
      for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
        if (!Agree(*reader, {nullptr, batch.rows})) return false;
        if (keys_.size() == kKeysThatConvince) return true;
        rows_checked += batch.rows;
        if (rows_checked > kMostRowsChecked) return false;
      }
    }
    return true;
  }

  // A copy of a whole bucketed table starts with one bucket too, but ends with another.
  bool EndAgrees() {
    const Section& last = file_.sections().back();
    const std::unique_ptr<BatchReader> reader = file_.Read(file_.sections().size() - 1, requests_);
    std::array<uint32_t, kKeysThatConvince> offsets{};
    for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
      const int64_t rows_read = batch.first_row - last.first_row + static_cast<int64_t>(batch.rows);
      // With no count of rows, any batch may be the last.
      if (last.rows && rows_read < *last.rows) continue;
      const size_t count = std::min(batch.rows, offsets.size());
      std::iota(offsets.begin(), offsets.end(), batch.rows - count);
      if (!Agree(*reader, {count < batch.rows ? offsets.data() : nullptr, count})) return false;
    }
    return true;
  }

 private:
  bool Agree(BatchReader& reader, Selection rows) {
    std::vector<std::vector<Value>> columns(requests_.size());
    for (size_t i = 0; i < requests_.size(); ++i) {
      Vector values(PhysicalType(requests_[i].type));
      reader.Read(i, rows, values);
      ReadValues(values, requests_[i].type, rows.count, columns[i]);
    }
    Row key(columns.size());
    for (size_t row = 0; row < rows.count; ++row) {
      for (size_t i = 0; i < key.size(); ++i) key[i] = std::move(columns[i][row]);
      if (split_.bucketing->BucketOfKey(key) != split_.bucket) return false;
      if (keys_.size() < kKeysThatConvince) keys_.insert(key);
    }
    return true;
  }

  const Split& split_;
  const FileReader& file_;
  std::vector<ColumnRequest> requests_;
  std::set<Row> keys_;
};

bool KeysAgree(TableSource& table, const Split& split) {
  const Bucketing& bucketing = *split.bucketing;
  const std::shared_ptr<const FileReader> file = table.Open(split).reader;
  if (file->sections().empty()) return true;
  std::vector<ColumnRequest> requests;
  for (size_t i = 0; i < bucketing.columns.size(); ++i) {
    const auto found = FindInFile(table.snapshot().partition_columns(), bucketing.columns[i], {},
                                  *split.layout, *file);
    // A key of another type was hashed as that type.
    if (!found || found->adapter.request_type() != bucketing.types[i]) return false;
    requests.push_back({found->position, bucketing.types[i]});
  }
  KeyCheck check(split, *file, std::move(requests));
  return check.StartAgrees() && check.EndAgrees();
}

void DropUnwanted(TableSource& table, std::vector<Split>& splits,
                  const std::function<bool(const Split&)>& is_unwanted) {
  std::vector<uint8_t> dropped(splits.size());
  std::vector<size_t> uncertain;
  for (size_t i = 0; i < splits.size(); ++i) {
    if (!splits[i].bucketing || !is_unwanted(splits[i])) continue;
    dropped[i] = 1;
    if (!splits[i].bucketing->certain) uncertain.push_back(i);
  }
  ParallelFor(uncertain.size(), [&](size_t i) {
    if (!KeepsToItsBucket(table, splits[uncertain[i]])) dropped[uncertain[i]] = 0;
  });
  std::erase_if(splits, [&](const Split& split) { return dropped[&split - splits.data()] != 0; });
}

}  // namespace

bool KeepsToItsBucket(TableSource& table, const Split& split) {
  return split.bucketing && (split.bucketing->certain ||
                             table.Reading(split, [&] { return KeysAgree(table, split); }));
}

void PruneBuckets(TableSource& table, std::span<const Predicate> predicates,
                  std::vector<Split>& splits) {
  const Bucketing* last = nullptr;
  std::optional<std::set<int32_t>> wanted;
  DropUnwanted(table, splits, [&](const Split& split) {
    if (last == nullptr || *last != *split.bucketing) {
      last = split.bucketing.get();
      wanted = last->Matching(predicates);
    }
    return wanted && !wanted->contains(split.bucket);
  });
}

void PruneBuckets(TableSource& table, const plan::BucketSample& sample,
                  std::vector<Split>& splits) {
  DropUnwanted(table, splits, [&](const Split& split) {
    const Bucketing& bucketing = *split.bucketing;
    // The remainders of one hash by two counts agree modulo what divides both counts.
    const int32_t common = std::gcd(bucketing.count, sample.buckets);
    return bucketing.columns == sample.columns && bucketing.version == sample.version &&
           split.bucket % common != sample.bucket % common;
  });
}

}  // namespace skep
