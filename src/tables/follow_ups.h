#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/error.h"

// A directory is no table, and other programs read a Delta log without the catalog. So neither can
// wait until Skep opens it again: a statement records in the warehouse what it owes them, and if it
// dies, the next statement does that. docs/recovery.md has the protocol.
namespace skep {

class Catalog;

struct FollowUp {
  std::string root;
  // The lines that a Delta log is to get if the catalog's transaction commits. Empty for a
  // directory, whose own journal says what to do.
  std::string commit;
  std::string table_id;
  int64_t follows_version = 0;
  // In place of `commit`, where the log decides: what delta::SettleEntry needs.
  std::vector<std::string> entry;
};

// While it lives, others leave the record alone.
class FollowUpRecord {
 public:
  // If one of them is a Delta commit, this is part of the transaction that decides it.
  FollowUpRecord(Catalog& catalog, std::span<const FollowUp> follow_ups);
  // For a commit that needs no catalog, and so must work where the warehouse is read-only.
  static std::unique_ptr<FollowUpRecord> IfPossible(Catalog& catalog, const std::string& directory);

  // Once nothing is owed any more.
  void Remove() noexcept;

 private:
  std::shared_ptr<void> claim_;
  std::string path_;
};

// Does what the statements that have gone still owe, and throws if a Delta table cannot get its
// commit. A remote warehouse is looked at only every few seconds, unless `must_look`.
void SettleFollowUps(Catalog& catalog, bool must_look = false);

// For a conflict that came after the catalog had committed.
Error BrokenPromise(const std::string& root, const Error& conflict);

}  // namespace skep
