#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/error.h"
#include "fs/file_system.h"

namespace skep {

class Catalog;

// Moves and deletions that stand or fall with one transaction of the catalog, even if the process
// dies: each is recorded in the warehouse before it is taken. docs/recovery.md has the protocol.
class Journal {
 public:
  struct Step {
    enum class Kind : uint8_t {
      kMove,      // renames `from` to `to`
      kSetAside,  // the same, and deletes `to` after the commit
      kCopy,      // copies `files` from under `from` to under `to`, and then is as kDelete
      kDelete,    // after the commit, deletes `files`, and the empty folders under `from` if given
      kPrune,     // after the commit, removes `from` and those above it below `to`, while empty
    };

    Kind kind = Kind::kMove;
    std::string from;
    std::string to;
    // Deleting by name spares files that come later.
    std::vector<FileStatus> files;
    bool to_trash = false;
    uint64_t generation = 0;  // of `from`
  };

  explicit Journal(Catalog& catalog) : catalog_(catalog) {}

  // Runs `transaction`, and then finishes or undoes the steps that it took. What cannot be done is
  // left to SettleJournals. Returns warnings.
  std::vector<std::string> Around(const std::function<void()>& transaction);

  // Inside the transaction. `check` is called between copies, and can throw to stop them.
  void Take(std::vector<Step> steps, const std::function<void()>& check = {});

 private:
  std::vector<std::string> Finish();
  void Undo() noexcept;
  void SettleInDoubt();
  void Record(std::span<const Step> steps);

  Catalog& catalog_;
  std::vector<Step> steps_;
  std::string mark_;
  std::shared_ptr<void> claim_;
  std::vector<std::string> records_;
};

// Finishes or undoes the journals whose writers have gone, and returns whether it undid one.
// Throws if it cannot undo one. A remote warehouse is looked at only every few seconds, unless
// `must_look`.
bool SettleJournals(Catalog& catalog, bool must_look = false);

// For readers, to whom a folder that has moved looks empty. Waits until each running statement that
// has moved `folder`, or one above or below it, has committed or is undone. Returns whether there
// was such a statement still undecided.
bool AwaitMovesAt(std::string_view folder, Catalog& catalog);

// Spares a remote warehouse a request for each query.
class LookTimer {
 public:
  bool IsDue(std::string_view warehouse);

 private:
  std::atomic<std::chrono::steady_clock::time_point> next_;
};

}  // namespace skep
