#pragma once

#include <span>
#include <string>

#include "catalog/catalog.h"
#include "tables/delta/revision.h"
#include "tables/follow_ups.h"

// A table's definition is partly in its log and partly in the catalog. The log's commit decides a
// change of both, and the catalog's entry follows it.
namespace skep::delta {

// Gives the catalog the columns that the log has now, and the table's other constraints.
void StoreEntry(const Table& table, Catalog& catalog, const Settings& settings);

// For a revision that has new metadata, and `table` with its constraints as they are to be. The
// catalog's parameters under `keys` change before the commit.
FollowUp OwedEntry(Revision& revision, const Table& table, std::span<const std::string> keys,
                   Catalog& catalog);
// If the log has that metadata, it does StoreEntry and returns true. If not, it puts the
// parameters back.
bool SettleEntry(const FollowUp& owed, Catalog& catalog);

}  // namespace skep::delta
