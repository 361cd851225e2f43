#include "session/client.h"

#include <unistd.h>

#include "common/resources.h"

namespace skep {

Client::Client(SessionOptions options)
    : process_(getpid()), session_(std::make_shared<Session>(std::move(options))) {
  Observe(*session_);
}

std::shared_ptr<Client> Client::Open(SessionOptions options) {
  const auto close = [](Client* client) {
    if (client->IsInherited()) return;
    client->Close();
    delete client;
  };
  return {new Client(std::move(options)), close};
}

bool Client::IsInherited() const { return getpid() != process_; }

void Client::Observe(const Session& session) {
  const std::scoped_lock lock(mutex_);
  in_transaction_ = session.InTransaction();
  spill_folder_ = SpillDirectory(session.settings());
}

std::string Client::spill_folder() const {
  const std::scoped_lock lock(mutex_);
  return spill_folder_;
}

std::shared_ptr<Session> Client::session() const {
  if (IsInherited()) {
    throw Error(ErrorCode::kConnection, "The connection belongs to another process")
        .Remedy("Connect again after a fork.");
  }
  const std::scoped_lock lock(mutex_);
  if (!session_) throw Error(ErrorCode::kConnection, "The connection is closed");
  return session_;
}

std::shared_ptr<ResultStream> Client::Start(Work work, const Poll& poll,
                                            const Properties& overlay) {
  constexpr std::chrono::milliseconds kPollInterval{20};
  const std::shared_ptr<Session> session = this->session();
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock_for(kPollInterval)) poll();
  if (last_) last_->Detach(spill_folder(), poll);

  Settings settings = session->settings();
  for (const auto& [key, value] : overlay) settings.Set(key, value);
  const auto run = [this, &session = *session, work = std::move(work)](ResultSink& sink) {
    try {
      work(session, sink);
    } catch (...) {
      Observe(session);
      throw;
    }
    Observe(session);
  };
  std::shared_ptr<ResultStream> stream;
  {
    const std::scoped_lock lock(mutex_);
    if (!session_) throw Error(ErrorCode::kConnection, "The connection is closed");
    last_ = stream = std::make_shared<ResultStream>(
        run, [&session = *session] { session.Cancel(); }, ArrowOptions::Of(settings));
  }
  stream->AwaitStart(poll);
  // Cancelling a statement would fail its transaction.
  if (in_transaction_) stream->SpareOnClose();
  return {stream.get(),
          [client = shared_from_this(), stream](ResultStream* dropped) { dropped->Close(); }};
}

void Client::Cancel() {
  if (IsInherited()) return;
  const std::scoped_lock lock(mutex_);
  if (session_) session_->Cancel();
}

void Client::Close() {
  if (IsInherited()) return;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Session> session = std::move(session_);
  const std::shared_ptr<ResultStream> last = last_;
  lock.unlock();
  if (last) last->Abandon();
}

}  // namespace skep
