#pragma once

#include <memory>

#include "catalog/catalog.h"

namespace skep {

// `shared` with a private layer over it, which takes the tables that are marked temporary. Such a
// table hides a shared one of the same name.
std::unique_ptr<Catalog> WithTemporaryTables(std::unique_ptr<Catalog> shared);

}  // namespace skep
