#pragma once

#include <string>

#include "common/settings.h"
#include "tables/acid/transaction_note.h"

// A Hive metastore keeps a killed client's locks until its time-out, and for good the partitions or
// table that were added for a transaction that then aborted. These take them back, unless another
// transaction has written there or is using the table.
namespace skep::acid {

// For the transactions of this warehouse whose processes have gone.
void SettleNotes(Catalog& catalog, const Settings& settings, const std::string& user);
// For one that has ended. What it cannot do now, it leaves to the above.
void SettleOwnNote(TransactionNote note, Catalog& catalog, const Settings& settings,
                   const std::string& user) noexcept;

}  // namespace skep::acid
