#pragma once

#include <memory>
#include <string_view>

#include "catalog/catalog.h"
#include "common/settings.h"

namespace skep {

// A Hive metastore, at one of the thrift:// addresses in `uris`. It connects at its first use,
// and keeps its Ledger in the local folder `warehouse`.
std::unique_ptr<Catalog> OpenRemoteCatalog(std::string_view uris, std::string_view warehouse,
                                           const Settings& settings);

}  // namespace skep
