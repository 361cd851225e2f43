#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "session/session.h"
#include "tables/table_change.h"

namespace skep {

// One INSERT whose rows are brought by tasks, each a cluster::StagingTask. Nothing of it shows
// before Commit, and destroying it removes what any attempt has staged. The session must outlive
// it, and must not be between BEGIN and COMMIT.
class TaskedWrite {
 public:
  struct Request {
    std::string table;  // as in a statement
    Schema input;       // matched to the table's columns by name
    ChangeRequest::Kind kind = ChangeRequest::Kind::kAppend;  // or kOverwrite or kReplaceAll
    std::optional<BatchId> batch;                             // for an ACID or Delta table
  };

  TaskedWrite(Session& session, const Request& request);
  ~TaskedWrite();
  TaskedWrite(const TaskedWrite&) = delete;
  TaskedWrite& operator=(const TaskedWrite&) = delete;

  // Whether the table has the batch already. Commit then changes nothing.
  bool IsRepeat() const { return is_repeat_; }
  // What each task is given.
  const std::string& order() const { return order_; }
  // Takes the report of one attempt of each task, and returns the number of rows. It ends the
  // write, whether it succeeds or not.
  int64_t Commit(std::span<const std::string> reports, ResultSink& sink);

 private:
  struct State;

  std::unique_ptr<State> state_;
  bool is_repeat_ = false;
  std::string order_;
};

}  // namespace skep
