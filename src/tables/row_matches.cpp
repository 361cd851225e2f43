#include "tables/row_matches.h"

#include <array>

#include "tables/removed_rows.h"
#include "types/wire.h"
#include "vector/physical.h"

namespace skep {
namespace {

constexpr size_t kActions = static_cast<size_t>(RowAction::kKeep) + 1;

constexpr size_t Index(RowAction action) { return static_cast<size_t>(action); }

template <typename T>
class ColumnView {
 public:
  explicit ColumnView(const Vector& vector) { vector.ToUnifiedFormat(format_); }
  T operator[](idx_t row) const {
    return duckdb::UnifiedVectorFormat::GetData<T>(format_)[format_.sel->get_index(row)];
  }

 private:
  duckdb::UnifiedVectorFormat format_;
};

}  // namespace

struct RowMatches::Matches {
  using ByAction = std::array<roaring::Roaring64Map, kActions>;

  void Merge(const Matches& other) {
    count += other.count;
    for (const auto& [key, rows] : other.groups) {
      ByAction& merged = groups[key];
      for (size_t action = 0; action < kActions; ++action) merged[action] |= rows[action];
    }
  }

  std::map<RemovedRows::Key, ByAction> groups;
  uint64_t count = 0;  // with repeats
};

class RowMatches::Writer final : public ChunkWriter {
 public:
  Writer(RowMatches& all, Opener open)
      : all_(all),
        open_(std::move(open)),
        width_(all.width_),
        partitions_(all.partition_columns_.size()) {}

  void Write(DataChunk& chunk) override {
    const ColumnView<int8_t> actions(chunk.data[width_]);
    for (auto& rows : rows_) rows.clear();
    for (idx_t row = 0; row < chunk.size(); ++row) rows_.at(actions[row]).push_back(row);
    Forward(chunk, RowAction::kInsert, inserts_);
    Forward(chunk, RowAction::kUpdate, updates_);
    if (rows_[Index(RowAction::kInsert)].size() == chunk.size()) return;

    for (size_t i = 0; i < partitions_.size(); ++i) {
      const Vector& values = chunk.data[width_ + kFirstPartitionColumn + i];
      const bool constant = values.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
      ReadValues(values, all_.partition_columns_[i].type, constant ? 1 : chunk.size(),
                 partitions_[i]);
    }
    for (const RowAction action : {RowAction::kUpdate, RowAction::kDelete, RowAction::kKeep}) {
      Gather(chunk, Index(action));
    }
  }

  void Close() override {
    if (inserts_) inserts_->Close();
    if (updates_) updates_->Close();
    const std::scoped_lock lock(all_.mutex_);
    all_.matches_->Merge(std::exchange(matches_, {}));
  }

 private:
  // After the action and the three fields of ROW__ID.
  static constexpr size_t kFirstPartitionColumn = 4;

  void Forward(DataChunk& chunk, RowAction action, std::unique_ptr<ChunkWriter>& writer) {
    std::vector<duckdb::sel_t>& rows = rows_[Index(action)];
    if (rows.empty()) return;
    if (!writer) {
      const std::scoped_lock lock(all_.mutex_);
      writer = open_(action);
    }
    auto types = chunk.GetTypes();
    types.resize(width_);
    DataChunk data;
    data.InitializeEmpty(types);
    for (size_t column = 0; column < width_; ++column) {
      data.data[column].Reference(chunk.data[column]);
    }
    data.SetCardinalityUnsafe(chunk.size());
    if (rows.size() < chunk.size()) {
      data.Slice(duckdb::SelectionVector(rows.data(), rows.size()), rows.size());
    }
    writer->Write(data);
  }

  const Value& PartitionValueAt(size_t column, idx_t row) const {
    return partitions_[column][std::min<size_t>(row, partitions_[column].size() - 1)];
  }

  bool InCurrentPartition(idx_t row) const {
    for (size_t i = 0; i < partitions_.size(); ++i) {
      if (PartitionValueAt(i, row) != key_.partition_values[i]) return false;
    }
    return true;
  }

  void Gather(DataChunk& chunk, size_t action) {
    const ColumnView<int64_t> writes(chunk.data[width_ + 1]);
    const ColumnView<int32_t> buckets(chunk.data[width_ + 2]);
    const ColumnView<int64_t> ids(chunk.data[width_ + 3]);
    const auto flush = [&] {
      if (run_.empty()) return;
      matches_.groups[key_][action].addMany(run_.size(), run_.data());
      matches_.count += run_.size();
      run_.clear();
    };
    for (const duckdb::sel_t row : rows_[action]) {
      if (run_.empty() || writes[row] != key_.write || buckets[row] != key_.bucket ||
          !InCurrentPartition(row)) {
        flush();
        key_.write = writes[row];
        key_.bucket = buckets[row];
        key_.partition_values.resize(partitions_.size());
        for (size_t i = 0; i < partitions_.size(); ++i) {
          key_.partition_values[i] = PartitionValueAt(i, row);
        }
      }
      run_.push_back(ids[row]);
    }
    flush();
  }

  RowMatches& all_;
  Opener open_;
  size_t width_;
  std::unique_ptr<ChunkWriter> inserts_;
  std::unique_ptr<ChunkWriter> updates_;
  Matches matches_;

  // Of the current chunk. A constant partition column has one value.
  std::array<std::vector<duckdb::sel_t>, kActions> rows_;
  std::vector<std::vector<Value>> partitions_;
  RemovedRows::Key key_;
  std::vector<uint64_t> run_;  // consecutive rows that have `key_`
};

RowMatches::RowMatches(size_t width, Schema partition_columns)
    : width_(width),
      partition_columns_(std::move(partition_columns)),
      matches_(std::make_unique<Matches>()) {}

RowMatches::~RowMatches() = default;

std::unique_ptr<ChunkWriter> RowMatches::NewWriter(Opener open) {
  return std::make_unique<Writer>(*this, std::move(open));
}

std::string RowMatches::Encode() const {
  WireWriter out;
  out.Put(matches_->count, matches_->groups.size());
  for (const auto& [key, rows] : matches_->groups) {
    out.Put(RowToWire(key.partition_values, partition_columns_), key.write, key.bucket);
    for (const roaring::Roaring64Map& ids : rows) {
      std::string bytes(ids.getSizeInBytes(), '\0');
      ids.write(bytes.data());
      out.Put(bytes);
    }
  }
  return out.Take();
}

void RowMatches::Add(std::string_view encoded) {
  WireReader in(encoded);
  matches_->count += in.Get<uint64_t>();
  for (auto groups = in.Get<size_t>(); groups > 0; --groups) {
    RemovedRows::Key key{RowFromWire(in.Get<std::string_view>(), partition_columns_)};
    in.Fill(key.write, key.bucket);
    for (roaring::Roaring64Map& ids : matches_->groups[key]) {
      const auto bytes = in.Get<std::string_view>();
      ids |= roaring::Roaring64Map::readSafe(bytes.data(), bytes.size());
    }
  }
}

bool RowMatches::Take(RemovedRows& removed) {
  Matches matches = std::exchange(*matches_, {});
  uint64_t distinct = 0;
  for (auto& [key, rows] : matches.groups) {
    RemovedRows::Rows gone{std::move(rows[Index(RowAction::kDelete)]),
                           std::move(rows[Index(RowAction::kUpdate)])};
    gone.deleted -= gone.updated;
    distinct += (gone.deleted | gone.updated | rows[Index(RowAction::kKeep)]).cardinality();
    if (!gone.deleted.isEmpty() || !gone.updated.isEmpty()) {
      removed.groups.emplace(key, std::move(gone));
    }
  }
  return distinct != matches.count;
}

}  // namespace skep
