// The actions of ALTER TABLE that add, drop and move partitions.
#include <algorithm>
#include <map>

#include "catalog/ddl_time.h"
#include "common/clock.h"
#include "fs/file_system.h"
#include "fs/hadoop/hadoop_file_system.h"
#include "session/alteration.h"
#include "session/definitions.h"
#include "session/partition_spec.h"
#include "session/table_locations.h"
#include "tables/acid/acid_table.h"
#include "tables/hive/entries.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/partition_source.h"
#include "tables/hive/protected_folders.h"
#include "tables/table_protocol.h"

namespace skep {
namespace {

Error PartitionExists(const Table& table, std::span<const std::string> values) {
  return {ErrorCode::kSemantic, "Partition {} of {} already exists",
          PartitionName(table.partition_columns, values), table.QualifiedName()};
}

// What Hive checks of values that are given by hand (PartitionUtils.validatePartitions).
std::vector<std::string> NewValues(const sql::PartitionSpec& spec, const Alteration& alteration) {
  const Environment& environment = alteration.context.environment;
  std::vector<std::string> values = ResolveFullPartitionSpec(spec, alteration.table, environment);
  const std::string pattern =
      environment.settings.GetString("hive.metastore.partition.name.whitelist.pattern", "");
  for (const std::string& value : values) {
    if (value.find(DefaultPartitionName(environment.settings)) != std::string::npos) {
      throw Error(ErrorCode::kSemantic, "The partition value {} is reserved for NULL", value)
          .At(spec[0].column.position);
    }
    if (!pattern.empty() &&
        !Matches("rlike", value, StringLiteral(fmt::format("\\A(?:{})\\z", pattern)),
                 environment)) {
      throw Error(ErrorCode::kSemantic, "The partition value '{}' does not match the pattern {}",
                  value, pattern)
          .At(spec[0].column.position);
    }
  }
  return values;
}

// The partition that a spec names in full, which takes no listing to find.
std::optional<Partition> FindNamed(const sql::PartitionSpec& spec, const Alteration& alteration) {
  const Table& table = alteration.table;
  const auto is_equated = [&](const Field& column) {
    return std::ranges::any_of(spec, [&](const sql::PartitionValue& entry) {
      return entry.column.name == column.name && entry.comparison == "=";
    });
  };
  if (spec.size() != table.partition_columns.size() ||
      !std::ranges::all_of(table.partition_columns, is_equated)) {
    return std::nullopt;
  }
  const Context& context = alteration.context;
  return context.catalog.FindPartition(table,
                                       ResolveFullPartitionSpec(spec, table, context.environment));
}

// A relative LOCATION is inside the table's folder.
std::string PartitionLocation(const std::string& written, const Table& table,
                              const Access& access) {
  const bool absolute = written.starts_with('/') || written.find(":/") != std::string::npos;
  return access.Path(absolute ? OnDefaultFileSystem(written)
                              : JoinPath(table.storage.location, written));
}

// The partitions have left the catalog.
void MoveFolders(std::span<Partition> partitions, const Table& from, const Table& to,
                 FileChanges& files, Catalog& catalog) {
  std::vector<FileChanges::Move> moves;
  for (Partition& partition : partitions) {
    std::string& location = partition.storage.location;
    const std::string target = DefaultLocation(to, partition.values);
    if (target == location) continue;
    RequireUnshared("Moving", location, {&from}, catalog);
    if (!IsWithin(location, from.storage.location)) {
      std::optional<std::string> other = VitalContents(location, catalog);
      if (!other) other = VersionedTableAt(location);
      if (other) throw Error(ErrorCode::kSemantic, "Moving {} would take {}", location, *other);
    }
    files.Prune(ParentPath(location), from.storage.location);
    moves.push_back({std::exchange(location, target), target});
  }
  // After a crash, a Hive metastore's other clients would miss the folders until Skep came back.
  files.MoveFolders(moves, /*must_copy=*/catalog.IsRemote() && !from.temporary);
}

// Hive's metastore takes that for granted, and renames the folder without a look.
bool AreInOneMovableFolder(std::span<const Partition> partitions, const Table& source,
                           const Table& target, std::span<const std::string> leading) {
  const std::string from = DefaultLocation(source, leading);
  const std::string to = DefaultLocation(target, leading);
  const auto is_in_place = [&](const Partition& partition) {
    const std::string& location = partition.storage.location;
    return location == DefaultLocation(source, partition.values) && IsWithin(location, from);
  };
  return !leading.empty() && std::ranges::all_of(partitions, is_in_place) &&
         CanRenameBetween(from, to) && HasEntry(from) && !IsLink(from) && !HasEntry(to);
}

}  // namespace

Partition NewPartitionOf(const Table& table, std::vector<std::string> values) {
  Partition partition{
      .values = std::move(values), .storage = table.storage, .create_time = CurrentSeconds()};
  if (table.kind != TableKind::kView) {
    partition.storage.location = DefaultLocation(table, partition.values);
  }
  Touch(partition.parameters);
  return partition;
}

void Apply(const sql::alter::AddPartitions& add, Alteration& alteration) {
  const Context& context = alteration.context;
  const Table& table = alteration.table;
  std::vector<PartitionValues> named;
  for (const auto& [spec, location] : add.partitions) named.push_back(NewValues(spec, alteration));
  context.catalog.FindPartitions(table, named);  // so that a metastore is asked in batches
  for (auto values = named.begin(); const auto& [spec, location] : add.partitions) {
    Partition partition = NewPartitionOf(table, std::move(*values++));
    if (context.catalog.FindPartition(table, partition.values)) {
      if (add.if_not_exists) continue;
      throw PartitionExists(table, partition.values).At(spec[0].column.position);
    }
    if (table.kind != TableKind::kView) {
      if (location) {
        partition.storage.location =
            PartitionLocation(*location, table, context.environment.access);
      }
      alteration.files.CreateFolder(partition.storage.location);
    } else if (location) {
      throw Error(ErrorCode::kSemantic, "A view's partition has no LOCATION");
    }
    context.catalog.PutPartitions(table, {&partition, 1});
    AdoptPartitions(table, {&partition, 1}, context.catalog);
  }
}

void Apply(const sql::alter::DropPartitions& drop, Alteration& alteration) {
  const Context& context = alteration.context;
  const Table& table = alteration.table;
  const bool may_be_missing =
      drop.if_exists || context.settings.GetBool("hive.exec.drop.ignorenonexistent", true);
  const PartitionSource source(table, context.catalog);
  std::optional<std::vector<Partition>> all;
  std::map<std::vector<std::string>, Partition> dropped;
  for (const sql::PartitionSpec& spec : drop.specs) {
    for (const sql::PartitionValue& entry : spec) {
      if (entry.value) continue;
      throw Error(ErrorCode::kSemantic, "Partition column {} needs a value", entry.column.name)
          .At(entry.column.position);
    }
    if (const std::optional<Partition> named = FindNamed(spec, alteration)) {
      dropped.emplace(named->values, *named);
      continue;
    }
    if (!all) all = source.List();
    const std::vector<Partition> matches =
        source.Read(FilterPartitions(*all, spec, table, context.environment));
    if (matches.empty() && !may_be_missing) throw NoSuchPartition(spec, table);
    for (const Partition& match : matches) dropped.emplace(match.values, match);
  }
  std::vector<Partition> partitions;
  for (auto& [values, partition] : dropped) partitions.push_back(std::move(partition));
  if (drop.purge) alteration.files.SkipTrash();
  RemovePartitions(table, partitions, alteration.files, context);
}

void RemovePartitions(const Table& table, std::span<const Partition> partitions, FileChanges& files,
                      const Context& context) {
  if (OwnsFiles(table)) files.KeepReadersFrom(table);
  // All leave the catalog first, so that none counts as a user of another's folder.
  context.catalog.DropPartitions(table, partitions);
  if (!OwnsFiles(table)) return;
  for (const Partition& partition : partitions) {
    files.Discard(table, &partition);
    files.Prune(ParentPath(partition.storage.location), table.storage.location);
  }
}

void RenamePartition(Partition& partition, std::vector<std::string> values, const Table& table,
                     FileChanges& files, const Context& context) {
  files.KeepReadersFrom(table);
  context.catalog.DropPartitions(table, {&partition, 1});
  const bool in_default_folder =
      partition.storage.location == DefaultLocation(table, partition.values);
  partition.values = std::move(values);
  const bool metastore_moves_it = context.catalog.IsRemote() && !table.temporary;
  if (table.kind == TableKind::kManaged && in_default_folder && !metastore_moves_it) {
    MoveFolders({&partition, 1}, table, table, files, context.catalog);
  }
}

void Apply(const sql::alter::RenamePartition& rename, Alteration& alteration) {
  const Context& context = alteration.context;
  const Table& table = alteration.table;
  Partition partition =
      ResolvePartition(alteration.statement.partition, table, context.environment);
  std::vector<std::string> values = NewValues(rename.to, alteration);
  if (context.catalog.FindPartition(table, values)) throw PartitionExists(table, values);
  RenamePartition(partition, std::move(values), table, alteration.files, context);
  alteration.partitions = {std::move(partition)};
}

void RequireExchangeable(const Table& source, const Table& target) {
  for (const Table* table : {&source, &target}) {
    RequireKind(*table, sql::ObjectKind::kTable, "ALTER");
    if (!IsAcidTable(*table) && !IsDeltaTable(*table)) continue;
    throw Error(ErrorCode::kSemantic, "{} cannot exchange partitions, as {}",
                IsDeltaTable(*table) ? "A Delta table" : "A transactional table",
                IsDeltaTable(*table) ? "its log decides them" : "write ids are its own");
  }
  if (!SameColumns(source.storage.columns, target.storage.columns) ||
      !SameColumns(source.partition_columns, target.partition_columns)) {
    throw Error(ErrorCode::kSemantic, "{} and {} have different columns", source.QualifiedName(),
                target.QualifiedName());
  }
  if (source.temporary != target.temporary) {
    throw Error(ErrorCode::kSemantic, "A temporary table exchanges partitions only with another");
  }
}

std::vector<Partition> ExchangePartitions(const Table& source, const Table& target,
                                          std::span<const std::string> leading,
                                          std::vector<Partition> partitions, FileChanges& files,
                                          Catalog& catalog) {
  files.KeepReadersFrom(source);
  if (catalog.IsRemote() && AreInOneMovableFolder(partitions, source, target, leading)) {
    const std::string folder = DefaultLocation(source, leading);
    RequireUnshared("Moving", folder, {&source, partitions.size()}, catalog);
    if (catalog.ExchangePartitions(source, target, leading, partitions.size())) {
      files.Prune(ParentPath(folder), source.storage.location);
      return {};
    }
  }
  catalog.DropPartitions(source, partitions);
  MoveFolders(partitions, source, target, files, catalog);
  return partitions;
}

void Apply(const sql::alter::ExchangePartition& exchange, Alteration& alteration) {
  const Context& context = alteration.context;
  const Table& table = alteration.table;
  const Table source = ResolveTable(exchange.source, context.environment);
  RequireExchangeable(source, table);
  const auto values = ResolvePartitionSpec(exchange.spec, table, context.environment);
  if (!std::ranges::is_partitioned(values, [](const auto& value) { return value.has_value(); })) {
    throw Error(ErrorCode::kSemantic, "EXCHANGE PARTITION needs the leading partition columns");
  }
  std::vector<std::string> leading;
  for (const std::optional<std::string>& value : values) {
    if (value) leading.push_back(*value);
  }
  std::vector<Partition> moved = MatchingPartitions(exchange.spec, source, context.environment);
  if (moved.empty()) throw NoSuchPartition(exchange.spec, source);
  const auto present = MatchingPartitions(exchange.spec, table, context.environment);
  if (!present.empty()) throw PartitionExists(table, present[0].values);
  alteration.partitions = ExchangePartitions(source, table, leading, std::move(moved),
                                             alteration.files, context.catalog);
}

}  // namespace skep
