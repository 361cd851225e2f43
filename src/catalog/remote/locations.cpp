#include "catalog/remote/locations.h"

#include <algorithm>

#include "catalog/partition_names.h"
#include "fs/file_system.h"

namespace skep::remote {
namespace {

bool Overlap(std::string_view location, std::string_view path) {
  return !location.empty() && (IsWithin(location, path) || IsWithin(path, location));
}

}  // namespace

void LocationIndex::ReadNames() {
  databases_ = GetDatabases(client_);
  for (auto& [database, name] :
       GetTableNamesOfTypes(client_, {"MANAGED_TABLE", "EXTERNAL_TABLE", "MATERIALIZED_VIEW"})) {
    unread_[database].insert(std::move(name));
    ++table_count_;
  }
}

void LocationIndex::ReadTablesNear(std::string_view path) {
  const std::vector<std::string_view> folders = SplitAt(path, '/');
  const auto is_folder = [&](std::string_view name) {
    return std::ranges::count(folders, name) > 0;
  };
  for (const Database& database : *databases_) {  // NOLINT(bugprone-unchecked-optional-access)
    // Hive 4 has a second folder for each, named alike.
    if (table_count_ > kLimit && !Overlap(database.location, path) &&
        !is_folder(database.name + ".db")) {
      continue;
    }
    std::set<std::string>& unread = unread_[database.name];
    std::vector<std::string> names;
    std::ranges::copy_if(unread, std::back_inserter(names), [&](const std::string& name) {
      return unread.size() <= kLimit || is_folder(name);
    });
    for (Table& table : GetTables(client_, database.name, names)) {
      KnownTable& known = tables_[{table.database, table.name}];
      known.table = std::move(table);
    }
    for (const std::string& name : names) unread.erase(name);
  }
}

void LocationIndex::ReadPartitions(KnownTable& known, std::span<const PartitionValues> all) {
  if (known.has_partitions) return;
  const Table& table = known.table;
  if (all.size() <= kLimit) {
    for (Partition& partition : GetPartitions(client_, table, all)) {
      known.partitions.emplace(std::move(partition.storage.location), std::move(partition.values));
    }
  } else {
    for (const PartitionValues& values : all) {
      known.partitions.emplace(
          JoinPath(table.storage.location, PartitionName(table.partition_columns, values)), values);
    }
  }
  known.has_partitions = true;
}

void LocationIndex::ReadFewPartitions() {
  if (std::exchange(has_counted_, true) || table_count_ > kLimit) return;
  std::vector<std::pair<KnownTable*, std::vector<PartitionValues>>> partitioned;
  for (auto& [name, known] : tables_) {
    if (!known.table.partition_columns.empty()) partitioned.push_back({&known, {}});
  }
  if (partitioned.size() > kPartitionedLimit) return;
  // The user may have no rights to a table, or it may have been dropped meanwhile.
  const auto unless_refused = [](const auto& read) {
    try {
      read();
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  size_t count = 0;
  for (auto& [known, values] : partitioned) {
    unless_refused([&] { values = GetPartitionValues(client_, known->table); });
    count += values.size();
    if (count > kLimit) return;
  }
  for (const auto& [known, values] : partitioned) {
    if (!values.empty()) unless_refused([&] { ReadPartitions(*known, values); });
  }
}

const std::vector<Link>& LocationIndex::ListLinks() {
  if (links_) return *links_;
  if (!databases_) ReadNames();
  if (table_count_ <= kLimit) ReadTablesNear("/");
  ReadFewPartitions();
  std::vector<std::string> locations;
  for (const auto& [name, known] : tables_) {
    locations.push_back(known.table.storage.location);
    for (const auto& [location, values] : known.partitions) locations.push_back(location);
  }
  return links_.emplace(LinksAmong(locations));
}

std::vector<LocationUse> LocationIndex::ListUses(std::string_view path, const Change& change) {
  if (!databases_) ReadNames();
  ReadTablesNear(path);
  ReadFewPartitions();
  std::vector<LocationUse> uses;
  const auto add = [&](const Name& name, const std::string& location) {
    if (Overlap(location, path)) uses.push_back({name.first, name.second, location});
  };
  for (const Database& database : *databases_) {  // NOLINT(bugprone-unchecked-optional-access)
    if (!change.databases.contains(database.name)) add({database.name, ""}, database.location);
  }
  for (const auto& [name, database] : change.databases) {
    if (database.after) add({name, ""}, database.after->location);
  }
  for (auto& [name, known] : tables_) {
    const auto found = change.tables.find(name);
    const TableChange* changed = found != change.tables.end() ? &found->second : nullptr;
    if (changed == nullptr) add(name, known.table.storage.location);
    if (changed != nullptr && !changed->before) continue;
    if (!known.has_partitions && Overlap(known.table.storage.location, path)) {
      ReadPartitions(known, GetPartitionValues(client_, known.table));
    }
    const auto add_between = [&](std::string_view first, std::string_view last) {
      for (const auto& [location, values] : std::ranges::subrange(
               known.partitions.lower_bound(first), known.partitions.upper_bound(last))) {
        if (changed == nullptr || !changed->partitions.contains(values)) add(name, location);
      }
    };
    add_between(fmt::format("{}/", path), fmt::format("{}0", path));  // '0' comes after '/'.
    for (size_t end = path.size(); end != 0 && end != std::string_view::npos;
         end = path.rfind('/', end - 1)) {
      add_between(path.substr(0, end), path.substr(0, end));
    }
  }
  for (const auto& [name, table] : change.tables) {
    if (table.after) add(name, table.after->storage.location);
    for (const auto& [values, partition] : table.partitions) {
      if (partition.after) add(name, partition.after->storage.location);
    }
  }
  return uses;
}

}  // namespace skep::remote
