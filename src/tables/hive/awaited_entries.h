#pragma once

#include <span>
#include <string_view>

#include "catalog/catalog.h"

// With a Hive metastore, only the writer's own warehouse has its marks. So a local commit notes, in
// its staging folder, the table and partitions that the metastore is about to get, and for every
// other client they serve as its mark.
namespace skep {

void NoteAwaitedEntries(std::string_view staging_folder, const Table& table,
                        std::span<const Partition* const> partitions, Catalog& catalog);
// Whether there is a note from another warehouse, and the catalog has all of it, in the places and
// formats that it gives.
bool HasAwaitedEntries(std::string_view staging_folder, Catalog& catalog);

}  // namespace skep
