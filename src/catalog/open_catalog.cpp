#include "catalog/open_catalog.h"

#include "catalog/embedded_catalog.h"
#include "catalog/postgres_catalog.h"
#include "catalog/remote/remote_catalog.h"
#include "common/error.h"

namespace skep {

std::unique_ptr<Catalog> OpenCatalog(std::string_view warehouse, std::string_view metastore,
                                     const Settings& settings) {
  if (metastore.empty()) return OpenEmbeddedCatalog(warehouse);
  if (metastore.starts_with("postgresql://") || metastore.starts_with("postgres://")) {
    return OpenPostgresCatalog(metastore, warehouse);
  }
  if (metastore.starts_with("thrift://")) return OpenRemoteCatalog(metastore, warehouse, settings);
  // It is not shown, as it may hold a password.
  throw Error(ErrorCode::kInvalidSetting, "--metastore must start with thrift:// or postgresql://");
}

}  // namespace skep
