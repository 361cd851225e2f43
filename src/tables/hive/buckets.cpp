#include "tables/hive/buckets.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "types/number_text.h"

namespace skep {
namespace {

// Several columns with long IN lists have too many combinations to be worth hashing.
constexpr size_t kMostKeys = 100'000;

// Equal values of the other types can hash differently: 0.0 and -0.0, or a CHAR, DECIMAL, TIMESTAMP
// or BINARY under another version of Hive or in another zone.
bool HashesStably(const Type& type) {
  return type.IsInteger() || type.Is(TypeKind::kBoolean) || type.Is(TypeKind::kDate) ||
         type.Is(TypeKind::kString) || type.Is(TypeKind::kVarchar);
}

// What the definitions claim, unless reading could turn the partition's keys into other values.
std::optional<Bucketing> DeclaredBucketing(const Table& table, const Storage& storage) {
  if (storage.bucket_count <= 0 || storage.bucket_columns.empty()) return std::nullopt;
  Bucketing bucketing{.count = storage.bucket_count, .version = BucketingVersion(table)};
  for (const std::string& name : storage.bucket_columns) {
    const std::optional<size_t> column = FindField(table.storage.columns, name);
    if (!column || column != FindField(storage.columns, name)) return std::nullopt;
    const Type& type = table.storage.columns[*column].type;
    if (type != storage.columns[*column].type || !HashesStably(type)) return std::nullopt;
    bucketing.columns.push_back(*column);
    bucketing.types.push_back(type);
  }
  return bucketing;
}

// kWrittenBuckets has this, and then a digest of the files.
std::string RuleText(const Table& table, const Bucketing& bucketing) {
  std::string text =
      fmt::format("{} buckets, version {}", bucketing.count, static_cast<int>(bucketing.version));
  for (const size_t column : bucketing.columns) {
    const Field& field = table.storage.columns[column];
    text += fmt::format(", column {} {} {}", column + 1, field.name, field.type);
  }
  return text + "; ";
}

// Changes when any file is added, removed, renamed or rewritten, whatever their order.
template <typename Files, typename StatusOf = std::identity>
std::string FilesText(const Files& files, StatusOf status_of = {}) {
  uint64_t digest = 0;
  for (const auto& entry : files) {
    const FileStatus& file = std::invoke(status_of, entry);
    if (file.size == 0) continue;
    digest += static_cast<uint32_t>(HiveMurmur3(fmt::format(
        "{} {} {} {}", BaseName(file.path), file.size, file.modified_millis, file.generation)));
  }
  return fmt::format("files {:x}", digest);
}

std::optional<std::string> RecordFor(const Table& table, const Partition& partition,
                                     std::span<const FileStatus> files) {
  const std::optional<Bucketing> bucketing = DeclaredBucketing(table, partition.storage);
  if (!bucketing) return std::nullopt;
  return RuleText(table, *bucketing) + FilesText(files);
}

}  // namespace

int32_t Bucketing::BucketOfKey(std::span<const Value> key) const {
  return BucketOf(HashRow(key, types, version), count);
}

std::optional<std::set<int32_t>> Bucketing::Matching(std::span<const Predicate> predicates) const {
  std::vector<int32_t> hashes = {0};
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto values =
        columns[i] < predicates.size() ? predicates[columns[i]].Points() : std::nullopt;
    if (!values || hashes.size() * values->size() > kMostKeys) return std::nullopt;
    std::vector<int32_t> longer;
    for (const Value& value : *values) {
      const int32_t hash = HashValue(value, types[i], version);
      for (const int32_t so_far : hashes) longer.push_back(CombineHashes(so_far, hash));
    }
    hashes = std::move(longer);
  }
  std::set<int32_t> buckets;
  for (const int32_t hash : hashes) buckets.insert(BucketOf(hash, count));
  return buckets;
}

HashVersion BucketingVersion(const Table& table) {
  return Lookup(table.parameters, "bucketing_version") == "2" ? HashVersion::kMurmur
                                                              : HashVersion::kJava;
}

std::optional<int32_t> BucketInName(std::string_view name) {
  constexpr std::string_view kAcidPrefix = "bucket_";
  const bool is_acid = name.starts_with(kAcidPrefix);
  if (is_acid) name.remove_prefix(kAcidPrefix.size());
  const size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
  const bool ends_well = digits == name.size() ? is_acid : name[digits] == '_';
  return ends_well ? ParseIntegerAs<int32_t>(name.substr(0, digits)) : std::nullopt;
}

void AssignBuckets(const Table& table, const Partition& partition, std::span<Split> splits) {
  std::optional<Bucketing> declared = DeclaredBucketing(table, partition.storage);
  if (!declared) return;
  if (const auto record = Lookup(partition.parameters, kWrittenBuckets)) {
    const std::string rule = RuleText(table, *declared);
    if (!record->starts_with(rule)) return;
    declared->certain = record->substr(rule.size()) == FilesText(splits, &Split::file);
  }
  const auto bucketing = std::make_shared<const Bucketing>(*std::move(declared));
  for (Split& split : splits) {
    const std::optional<int32_t> bucket = BucketInName(BaseName(split.file.path));
    if (!bucket || *bucket >= bucketing->count) continue;
    split.bucketing = bucketing;
    split.bucket = *bucket;
  }
}

bool HasCertainBuckets(const Table& table, const Partition& partition,
                       std::span<const FileStatus> files) {
  if (std::ranges::all_of(files, [](const FileStatus& file) { return file.size == 0; }))
    return true;
  const std::optional<std::string> record = RecordFor(table, partition, files);
  return record && Lookup(partition.parameters, kWrittenBuckets) == *record;
}

void RecordBuckets(const Table& table, Partition& partition, std::span<const FileStatus> files) {
  partition.parameters.erase(std::string(kWrittenBuckets));
  if (auto record = RecordFor(table, partition, files)) {
    partition.parameters.emplace(kWrittenBuckets, *std::move(record));
  }
}

void DistrustBuckets(Properties& parameters) {
  parameters[std::string(kWrittenBuckets)] = "under another definition";
}

}  // namespace skep
