#include "tables/acid/unfinished_transactions.h"

#include <algorithm>

#include "common/clock.h"
#include "common/error.h"
#include "common/properties.h"
#include "tables/acid/partition.h"
#include "tables/acid/transaction.h"
#include "tables/table_protocol.h"

namespace skep::acid {
namespace {

// False for one that has committed, and for one whose abort the metastore has cleaned up.
bool EndsInAbort(const TransactionNote& note, TransactionManager& manager) {
  const auto find = [&]() -> std::optional<TransactionInfo> {
    for (const TransactionInfo& listed : manager.ListTransactions()) {
      if (note.IsOf(listed.id, listed.host)) return listed;
    }
    return std::nullopt;
  };
  std::optional<TransactionInfo> found = find();
  if (found && !found->aborted) {
    manager.AbortTransactions({&found->id, 1});
    found = find();  // its commit may have been under way
  }
  return found && found->aborted;
}

std::optional<Table> FindNoted(const Addition& addition, Catalog& catalog) {
  constexpr const char* kTime = "transient_lastDdlTime";
  const Table& noted = addition.table;
  std::optional<Table> now = catalog.FindTable(noted.database, noted.name);
  if (!now || now->temporary || !IsAcidTable(*now) ||
      now->storage.location != noted.storage.location) {
    return std::nullopt;
  }
  // A metastore gives a new table its own time of creation, but keeps the other.
  const bool is_same = now->create_time == noted.create_time ||
                       Lookup(now->parameters, kTime) == Lookup(noted.parameters, kTime);
  return is_same ? now : std::nullopt;
}

std::vector<Partition> AddedPartitions(const Addition& addition, const Table& table,
                                       Catalog& catalog) {
  if (table.partition_columns.empty()) return {Partition{.storage = table.storage}};
  return addition.is_new ? catalog.ListPartitions(table)
                         : catalog.FindPartitions(table, addition.partitions);
}

bool HasFolders(const Partition& partition) {
  return !ListFolders(partition.storage.location).folders.empty();
}

// Their folders go first, as a cleaner would forget an abort in a partition that it cannot find.
void DropUnwritten(const Addition& addition, const Table& table, const Visibility& visibility,
                   Catalog& catalog) {
  const std::string& root = table.storage.location;
  const std::vector<Partition> added = AddedPartitions(addition, table, catalog);
  std::vector<Partition> unwritten;
  std::vector<std::string> aborted;
  for (const Partition& partition : added) {
    const Listing listing = ListFolders(partition.storage.location);
    const auto is_aborted = [&](const Folder& folder) { return IsAborted(folder, visibility); };
    if (!listing.originals.empty() || !std::ranges::all_of(listing.folders, is_aborted)) continue;
    unwritten.push_back(partition);
    for (const Folder& folder : listing.folders) {
      aborted.push_back(JoinPath(listing.path, folder.name));
    }
  }
  if (addition.is_new && unwritten.size() != added.size()) return;
  RemoveFolders(root, aborted);
  if (addition.is_new) {
    catalog.DropTable(table.database, table.name);
  } else {
    catalog.DropPartitions(table, unwritten);
  }
  for (const Partition& partition : unwritten) {
    const std::string& folder = partition.storage.location;
    if (folder != root) FileSystem::For(folder).RemoveIfEmpty(folder);
  }
}

// Returns false if a table is in use.
bool Settle(const TransactionNote& note, Catalog& catalog, const Settings& settings,
            const std::string& user) {
  const bool is_aborted = EndsInAbort(note, catalog.transactions());
  for (const Addition& addition : note.Read()) {
    const std::optional<Table> table = FindNoted(addition, catalog);
    if (!table) continue;
    if (!is_aborted &&
        (!addition.has_rows ||
         std::ranges::any_of(AddedPartitions(addition, *table, catalog), HasFolders))) {
      continue;
    }
    Transaction transaction(catalog, settings, user, [] {});
    if (!transaction.TryLockForDdl(*table)) return false;
    if (FindNoted(addition, catalog)) {
      DropUnwritten(addition, *table, transaction.View(*table), catalog);
    }
  }
  return true;
}

}  // namespace

void SettleNotes(Catalog& catalog, const Settings& settings, const std::string& user) {
  constexpr int64_t kTriedForMillis = 3'600'000;
  for (TransactionNote& note : TransactionNote::Abandoned(catalog)) {
    // What is left is only empty, so a failure stops no statement.
    bool is_settled = false;
    try {
      is_settled = Settle(note, catalog, settings, user);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kConnection) throw;
    }
    if (is_settled || CurrentMillis() - note.written_millis() > kTriedForMillis) note.Remove();
  }
}

void SettleOwnNote(TransactionNote note, Catalog& catalog, const Settings& settings,
                   const std::string& user) noexcept {
  try {
    if (!note.has_additions() || Settle(note, catalog, settings, user)) note.Remove();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next statement tries again.
  }
}

}  // namespace skep::acid
