#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "catalog/remote/change.h"
#include "fs/file_system.h"

namespace skep::remote {

// A local folder that stands in for the transactions that a metastore lacks. A change of several
// calls, or one with marks, is recorded there before its first call. If its sender stops, it
// stands exactly if the metastore has a part of it. docs/recovery.md has the protocol.
//
// Safe on any thread, and shared by all the processes that have the same warehouse and metastore.
class Ledger {
 public:
  Ledger(Client& client, std::string folder) : client_(client), folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }

  // As Send. After kCommitUnknown, HasMark tells the outcome and FinishAbandoned makes the rest.
  void Commit(Change change);

  // These are as in CommitMarks.
  void PutMark(std::string_view folder, std::string_view mark, std::span<const std::string> kept,
               Change& change);
  void ForgetMark(std::string_view folder, std::string_view mark) const;
  bool HasMark(std::string_view mark);
  bool HasCallsLeft(std::string_view mark) const { return FindRecord(mark).has_value(); }
  std::shared_ptr<void> Claim(std::string_view mark);
  bool IsClaimed(std::string_view mark);
  void FinishAbandoned();

  std::unique_ptr<DirectoryLock> Lock();

 private:
  std::string Records() const { return JoinPath(folder_, "changes"); }
  std::string Marks() const { return JoinPath(folder_, "marks"); }
  std::shared_ptr<void> TryClaim(std::string_view name);
  // Its path, and what it has.
  std::optional<std::pair<std::string, Change>> FindRecord(std::string_view mark) const;
  bool IsMarked(std::string_view mark) const;
  void StoreMarks(const Change& change) const;
  // For the holder of the record's claim. Stores its marks if it stands, and removes it if not.
  bool Decide(const std::string& record, const Change& change);
  // Removes the record too, unless the connection is lost.
  void SendRest(const std::string& record, const Change& change);
  void Withdraw(const std::string& record, const Change& change, const Error& cause);

  Client& client_;
  const std::string folder_;
};

}  // namespace skep::remote
