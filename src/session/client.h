#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "session/result_stream.h"

namespace skep {

// A session for a program that pulls its results, and may hold several. Safe on any thread. Work
// takes turns, and first runs the last statement to its end if its result is still wanted.
class Client : public std::enable_shared_from_this<Client> {
 public:
  using Work = std::function<void(Session& session, ResultSink& sink)>;

  // A child that is forked from this process can neither use the client nor end its session.
  static std::shared_ptr<Client> Open(SessionOptions options);

  // Returns once the work has rows or has ended. `overlay` is for the form of the Arrow batches.
  // The stream keeps the client, and is closed when it is dropped.
  std::shared_ptr<ResultStream> Start(Work work, const Poll& poll, const Properties& overlay = {});
  // These two are as they were when the last work ended.
  bool in_transaction() const { return in_transaction_; }
  std::string spill_folder() const;
  void Cancel();
  // Ends the running statement, and rolls back the open transaction.
  void Close();

  // For an object that must not outlive the session, and uses it only in Work.
  std::shared_ptr<Session> session() const;

 private:
  explicit Client(SessionOptions options);
  bool IsInherited() const;
  void Observe(const Session& session);

  const pid_t process_;
  std::timed_mutex turn_;
  std::atomic<bool> in_transaction_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<Session> session_;  // null once closed
  std::shared_ptr<ResultStream> last_;
  std::string spill_folder_;
};

}  // namespace skep
