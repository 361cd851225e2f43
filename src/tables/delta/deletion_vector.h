#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tables/delta/actions.h"
#include "tables/snapshot.h"

namespace skep::delta {

// The file that holds a vector of the storage type `u` or `p`.
std::string DeletionVectorPath(std::string_view root, const DeletionVector& vector);

// The positions that a vector deletes, checked against its checksum and its descriptor.
roaring::Roaring64Map ReadDeletionVector(std::string_view root, const DeletionVector& vector);

// Reads the vector when a scan first needs it.
std::shared_ptr<const DeletedRows> RowsDeletedBy(std::string root, DeletionVector vector);

}  // namespace skep::delta
