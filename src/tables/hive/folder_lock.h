#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "fs/file_system.h"

// A client of the metastore service holds a table's folder while it calls the catalog. So nobody
// may wait for a folder while holding the catalog, nor while holding another that a query wants.
namespace skep {

// Waits for a folder's exclusive lock, unless it is called from YieldingToFolders. Null if the
// storage has no locks.
std::unique_ptr<DirectoryLock> LockFolder(std::string_view folder);

// Runs `attempt`, which makes a transaction of the catalog. Where LockFolder would have to wait,
// it throws something other than Error instead. This then waits for the lock, and begins again.
void YieldingToFolders(const std::function<void()>& attempt);

}  // namespace skep
