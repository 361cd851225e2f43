#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "catalog/catalog.h"

namespace skep {

// What lets the catalog's transaction decide a change of files as well. The writer lists its steps
// in a journal before it takes them, and puts the journal's mark in its transaction. Whoever finds
// the journal of a writer that has gone finishes the steps if the mark is there, and undoes them if
// it is not.
class CommitMarks {
 public:
  static CommitMarks& Of(Catalog& catalog) { return dynamic_cast<CommitMarks&>(catalog); }

  virtual ~CommitMarks() = default;

  // The folder that has the journals of all who see these marks. With a Hive metastore, those are
  // only the processes that have the same local warehouse.
  virtual std::string Warehouse() = 0;

  // Part of Atomically. `folder` is a table's, or empty for a journal of the warehouse. Its earlier
  // marks are forgotten, unless they are `kept`.
  virtual void PutMark(std::string_view folder, std::string_view mark,
                       std::span<const std::string> kept) = 0;
  // Part of Atomically too: a new file of a marked write. If that has gone, a process that cannot
  // see these marks has undone the write, and an undecided transaction must not stand.
  virtual void PutWitness(const std::string& /*path*/, int64_t /*size*/) {}
  // Once its journal has gone for good. It does not fail.
  virtual void ForgetMark(std::string_view /*folder*/, std::string_view /*mark*/) {}
  // Waits for the transaction that may be putting it.
  virtual bool HasMark(std::string_view mark) = 0;
  // After that: whether the catalog still has partitions that the transaction drops, until
  // FinishAbandoned.
  virtual bool HasCallsLeft(std::string_view /*mark*/) { return false; }

  // Shows that a mark's writer is at work, until the result or its process ends.
  virtual std::shared_ptr<void> Claim(std::string_view mark) = 0;
  virtual bool IsClaimed(std::string_view mark) = 0;

  // Runs `work` while nobody else does.
  virtual void Exclusively(const std::function<void()>& work) = 0;
  // Makes the rest of the transactions that stand, but whose writers stopped between two calls.
  // The caller holds no folder.
  virtual void FinishAbandoned() {}
};

}  // namespace skep
