#pragma once

#include <functional>
#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "common/settings.h"

namespace skep {

// One statement's view of the ACID tables and its changes to them, or those of all the statements
// from BEGIN to COMMIT. It costs nothing until it is first used. Destroying it rolls it back.
class Transaction {
 public:
  // `check` is called while it waits for a lock, and stops that by throwing.
  Transaction(Catalog& catalog, const Settings& settings, std::string user,
              std::function<void()> check);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  // BEGIN: fixes the snapshot now, for any number of statements, which see each other's changes.
  void Begin();
  // Throws kConflict or kTransactionAborted, having rolled back, if it cannot commit.
  void Commit();

 private:
};

}  // namespace skep
