#pragma once

#include <algorithm>
#include <map>

#include "catalog/remote/object_calls.h"

namespace skep::remote {

// An object as the metastore had it, and as it is to be. Nullopt stands for none.
template <typename Object>
struct Versions {
  std::optional<Object> before;
  std::optional<Object> after;
};

template <typename Object>
MeasuredColumns NewStatistics(const Versions<Object>& versions) {
  MeasuredColumns columns = versions.after ? versions.after->statistics : MeasuredColumns();
  std::erase_if(columns, [&](const auto& column) {
    return versions.before && std::ranges::count(versions.before->statistics, column) > 0;
  });
  return columns;
}

struct TableChange : Versions<Table> {
  std::map<PartitionValues, Versions<Partition>> partitions;
};

// What one call of Catalog::Atomically has read, and what it is to send at its end.
struct Change {
  std::map<std::string, Versions<Database>, std::less<>> databases;
  bool has_all_databases = false;
  // As the metastore shows them to whoever creates a table.
  std::map<std::string, std::optional<hms::Database>> shown_databases;
  // By database and name, as they are to be. A table that is dropped or renamed leaves an empty
  // one.
  std::map<std::pair<std::string, std::string>, TableChange> tables;
  std::vector<Table> dropped;
  bool drops_functions = false;  // with their database
  // By table, the write id up to which all are to count as committed, once the objects have
  // changed.
  std::map<std::string, int64_t> seeds;
  // It decides the outcome. What goes before it only prepares for it: the tables that `transaction`
  // writes, or all if that is 0.
  std::function<void()> commit;
  int64_t transaction = 0;
  std::map<std::string, WriteStamp> stamps;  // of the tables that it writes
  // For the Ledger.
  std::vector<std::string> marks;
  std::map<std::string, int64_t> witnesses;  // their sizes, by path
};

// Whether that takes calls of its own.
bool TouchesConstraints(const Table& before, const Table& after);

// Lets the transaction manager's calls be a part of the catalog's changes.
class ChangeScope {
 public:
  virtual ~ChangeScope() = default;
  // Calls `work` with the change of the Atomically that this thread is in, or of a new one.
  virtual void InChange(const std::function<void(Change&)>& work) = 0;
};

// The kCommitUnknown of a change whose later call has failed for good.
class PartlyRefused : public Error {
 public:
  using Error::Error;
};

// Whether a call has failed without an answer.
bool IsLostConnection(const Error& error);

// Drops tables first, so that the rest of a change that stops halfway can be sent later, and adds
// partitions before it drops them, so that it has lost nothing. That is kCommitUnknown; after any
// other error the metastore is as it was, but for what prepared for `commit`.
void Send(Client& client, Change change);

}  // namespace skep::remote
