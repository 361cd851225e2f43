#pragma once

#include "catalog/transaction_store.h"

namespace skep::transaction_store {

// `access` must outlive it.
std::unique_ptr<TransactionHandle> NewHandle(const Access& access, std::string user,
                                             std::chrono::milliseconds timeout);

}  // namespace skep::transaction_store
