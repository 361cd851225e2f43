#include "tables/delta/owed_entry.h"

#include "catalog/ddl_time.h"
#include "catalog/record.h"
#include "common/process_settings.h"
#include "tables/delta/action_json.h"
#include "tables/delta/action_parser.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/delta/log_paths.h"
#include "tables/delta/table_definition.h"

namespace skep::delta {
namespace {

// The fields of FollowUp::entry. The keys follow them.
enum Place : uint8_t { kDatabase, kName, kTable, kMetadata, kKeys };

void EditEntry(const Table& table, std::string_view root, Catalog& catalog,
               const std::function<void(Table&)>& edit) {
  catalog.Atomically([&] {
    std::optional<Table> stored = catalog.FindTable(table.database, table.name);
    if (!stored || DeltaRoot(*stored) != root) return;
    edit(*stored);
    Touch(stored->parameters);
    catalog.AlterTable(table.database, table.name, *stored);
  });
}

void StoreEntry(const Table& table, const TableVersion& version, Catalog& catalog) {
  EditEntry(table, version.root, catalog, [&](Table& stored) {
    stored.constraints = table.constraints;
    stored = CatalogEntry(version, stored);
  });
}

bool HasMetadataSince(int64_t version, const TableVersion& latest, const Actions& wanted) {
  while (++version <= latest.number) {
    if (ReadActions(latest.root, LogPath(latest.root, version)).metadata == wanted.metadata) {
      return true;
    }
  }
  return false;
}

}  // namespace

void StoreEntry(const Table& table, Catalog& catalog, const Settings& settings) {
  StoreEntry(table, *LoadVersion(DeltaRoot(table), settings), catalog);
}

FollowUp OwedEntry(Revision& revision, const Table& table, std::span<const std::string> keys,
                   Catalog& catalog) {
  const Table noted{
      .parameters = catalog.FindTable(table.database, table.name).value_or(table).parameters,
      .constraints = table.constraints};
  Actions actions;
  actions.metadata = revision.actions().metadata;
  std::vector<std::string> fields = {table.database, table.name, EncodeRecord(noted),
                                     CommitJson({}, 0, actions)};
  fields.insert(fields.end(), keys.begin(), keys.end());
  return {.root = revision.base().root,
          .follows_version = revision.base().number,
          .entry = std::move(fields)};
}

bool SettleEntry(const FollowUp& owed, Catalog& catalog) {
  const std::vector<std::string>& fields = owed.entry;
  if (fields.size() < kKeys) throw Error(ErrorCode::kCorruptFile, "A follow-up is damaged");
  Table table{.database = fields[kDatabase], .name = fields[kName]};
  DecodeRecord(fields[kTable], table);
  const std::shared_ptr<const TableVersion> latest = LoadVersion(owed.root, *ProcessSettings());
  if (HasMetadataSince(owed.follows_version, *latest, ParseActions(owed.root, fields[kMetadata]))) {
    StoreEntry(table, *latest, catalog);
    return true;
  }
  if (fields.size() == kKeys) return false;
  EditEntry(table, owed.root, catalog, [&](Table& stored) {
    for (const std::string& key : std::span(fields).subspan(kKeys)) {
      stored.parameters.erase(key);
      stored.parameters.insert(table.parameters.extract(key));
    }
  });
  return false;
}

}  // namespace skep::delta
