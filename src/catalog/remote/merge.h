#pragma once

#include "catalog/statistic_keys.h"
#include "catalog/table.h"

namespace skep::remote {

// The object as it is `now`, with the changes that lead from `before` to `after`. If others have
// touched its statistics or storage, the former are no longer known to be right. Throws kCatalog
// if both have changed its storage.
Database Merged(const Database& before, const Database& now, Database after);
Table Merged(const Table& before, const Table& now, Table after);
Partition Merged(const Partition& before, const Partition& now, Partition after);

}  // namespace skep::remote
