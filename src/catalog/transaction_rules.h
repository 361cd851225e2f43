#pragma once

#include "catalog/transaction_manager.h"

namespace skep {

// Whether two transactions cannot hold these at once.
bool Excludes(const LockRequest& left, const LockRequest& right);

// Whether `own` cannot commit, given that `other` has since its snapshot.
bool LosesTo(const WriteComponent& own, const WriteComponent& other);

}  // namespace skep
