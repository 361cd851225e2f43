#pragma once

#include <memory>
#include <string_view>

#include "common/settings.h"
#include "tables/snapshot.h"

namespace skep {

// A transactional table of the catalog, as the transaction sees it.
std::shared_ptr<const Snapshot> OpenAcidTable(const Table& table, Transaction& transaction,
                                              const Settings& settings);

// Whether `path`, or a partition folder under it, holds a base or delta folder.
bool IsAcidDirectory(std::string_view path);

// Reads a full ACID table's folder without its metastore, so every write id counts as committed.
// Folders named `key=value` become partition columns.
std::shared_ptr<const Snapshot> OpenAcidPath(std::string_view path, const Settings& settings);

}  // namespace skep
