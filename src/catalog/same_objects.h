#pragma once

#include "catalog/table.h"

// Whether two versions of an object are alike, but for what a metastore keeps apart from it:
// constraints and the statistics of columns.
namespace skep {

bool Same(const Schema& left, const Schema& right);
bool Same(const Storage& left, const Storage& right);
bool Same(const Database& left, const Database& right);
bool Same(Table left, Table right);
// Only by its storage and parameters.
bool Same(const Partition& left, const Partition& right);

}  // namespace skep
