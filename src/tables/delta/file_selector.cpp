#include "tables/delta/file_selector.h"

#include <algorithm>

#include "common/error.h"
#include "tables/delta/deletion_vector.h"
#include "tables/delta/log_values.h"

namespace skep::delta {

FileSelector::FileSelector(const TableFiles& table, const ScanFilter& filter)
    : table_(table), filter_(filter) {
  for (size_t i = 0; i < filter.predicates.size(); ++i) {
    const Field& stored = table.schema.stored[i];
    if (filter.predicates[i].AllowsAll() || stored.type.IsNested() ||
        stored.type.Is(TypeKind::kVariant) ||
        std::ranges::count(table.schema.partition_columns, i) > 0) {
      continue;
    }
    skipping_.push_back({stored, filter.predicates[i]});
  }
}

std::shared_ptr<const Row> FileSelector::SelectPartition(
    std::span<const std::string_view> texts) const {
  Row values(texts.size());
  bool wanted = true;
  for (size_t i = 0; i < texts.size(); ++i) {
    const size_t position = table_.schema.partition_columns[i];
    const Field& column = table_.schema.columns[position];
    if (!texts[i].empty()) {
      std::optional<Value> value = ParseLogValue(texts[i], column.type, table_.partition_zone);
      if (!value) {
        throw Error(
            ErrorCode::kInvalidValue,
            "The Delta log has the value '{}' for the partition column {}, which is not a valid {}",
            texts[i], column.name, column.type);
      }
      values[i] = *std::move(value);
    }
    wanted =
        wanted && (filter_.predicates.empty() || filter_.predicates[position].Allows(values[i]));
  }
  if (wanted && filter_.wants_partition) {
    const std::scoped_lock lock(filter_mutex_);
    wanted = filter_.wants_partition(values);
  }
  return wanted ? std::make_shared<const Row>(std::move(values)) : nullptr;
}

Split FileSelector::MakeSplit(std::string path, const FileAction& file,
                              std::shared_ptr<const Row> partition,
                              std::optional<int64_t> records) const {
  Split split{.file = {std::move(path), file.size, file.modified_millis},
              .layout = table_.layout,
              .partition_values = std::move(partition),
              .rows = records};
  if (file.deletion_vector) {
    split.deleted = RowsDeletedBy(table_.root, *file.deletion_vector);
    const int64_t deleted = file.deletion_vector->cardinality;
    const bool plausible = records && deleted > 0 && deleted <= *records;
    split.rows = plausible ? std::optional(*records - deleted) : std::nullopt;
  }
  return split;
}

PartitionCache::PartitionCache(const FileSelector& selector)
    : selector_(selector), texts_(selector.table().schema.partition_columns.size()) {}

void PartitionCache::Set(std::string_view physical_name, std::string_view text) {
  const TableSchema& schema = selector_.table().schema;
  for (size_t i = 0; i < texts_.size(); ++i) {
    const std::string& name = schema.stored[schema.partition_columns[i]].name;
    if (name == physical_name || EqualsIgnoreCase(name, physical_name)) texts_[i] = text;
  }
}

const std::shared_ptr<const Row>& PartitionCache::Select() {
  key_.clear();
  for (const std::string_view text : texts_) {
    const auto size = std::bit_cast<std::array<char, sizeof(size_t)>>(text.size());
    key_.append(size.data(), size.size()).append(text);
  }
  auto known = known_.find(key_);
  if (known == known_.end()) known = known_.emplace(key_, selector_.SelectPartition(texts_)).first;
  std::ranges::fill(texts_, std::string_view());
  return known->second;
}

}  // namespace skep::delta
