#include "server/server.h"

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "common/pooled_bytes.h"
#include "common/version.h"
#include "rpc/transports.h"
#include "server/connection.h"
#include "server/hs2/service.h"
#include "server/log.h"
#include "server/metastore/service.h"

namespace skep::server {
namespace {

constexpr std::chrono::milliseconds kTick(50);
constexpr int kTicksPerSecond = std::chrono::seconds(1) / kTick;
constexpr int kSecondsBetweenReleases = 10;

constexpr std::chrono::seconds kTimeToCancel(10);

std::atomic<int> stop_signals;

void CountStopSignals() {
  struct sigaction action{};
  action.sa_handler = [](int) { ++stop_signals; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
}

void AllowAllDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Server {
 public:
  explicit Server(ServerOptions options)
      : options_(std::move(options)),
        limits_(options_.session.settings),
        gatekeeper_(options_),
        own_session_(options_.session) {
    // This finds bad settings now, and keeps the engine running while no client has a session.
    IgnoredResult nothing;
    own_session_.Execute("SELECT explode(array(1))", nothing);
    own_session_.DatabaseNames();
    options_.session.served = true;
    if (!options_.tls_certificate.empty()) {
      tls_ = rpc::TlsServers(options_.tls_certificate, options_.tls_key);
    }
    std::string ready = fmt::format("Skep {} serves {}", kVersion, options_.session.warehouse);
    if (options_.port) {
      hive_.emplace(options_.session, gatekeeper_, limits_, metrics_, draining_);
      const int port =
          Listen(*options_.port, nullptr, [this](const Caller& caller, const Link& link) {
            return ConnectToHive(*hive_, caller, link);
          });
      ready += fmt::format(", HiveServer2 on {}:{}", options_.host, port);
    }
    if (options_.metastore_port) {
      metastore_.emplace(options_.session);
      const int port =
          Listen(*options_.metastore_port, &metrics_.metastore_calls,
                 [this](const Caller& caller, const Link&) { return metastore_->Connect(caller); });
      ready += fmt::format(", metastore on {}:{}", options_.host, port);
    }
    Log(ready);
  }

  void Run() {
    while (stop_signals == 0) Tick();
    draining_ = true;
    Log("Stopping");
    const auto deadline = Clock::now() + limits_.drain;
    while (stop_signals == 1 && hive_ && hive_->Busy() && Clock::now() < deadline) Tick();
    if (!hive_) return;
    hive_->CloseAll();
    const auto last_moment = Clock::now() + kTimeToCancel;
    for (const int signals = stop_signals; !hive_->AllEnded(); Tick()) {
      if (stop_signals == signals && Clock::now() < last_moment) continue;
      // Every write can be stopped at any step, and the next one clears up after it.
      Log("Stopped without waiting for statements that ignore their cancellation");
      std::_Exit(1);
    }
  }

 private:
  int Listen(int number, Metrics::Number* calls, decltype(Port::connect) connect) {
    const Port port{gatekeeper_, limits_, metrics_, draining_, std::move(connect), calls};
    return listeners_
        .emplace_back(
            Listener::Options{
                .host = options_.host,
                .port = number,
                .tls = tls_,
                .most_connections = limits_.connections,
                .on_network = [this] { gatekeeper_.RequireFitForNetwork(); },
                .serve = [port](const SocketPtr& socket) { ServeConnection(port, socket); }},
            metrics_)
        .port();
  }

  void Tick() {
    std::this_thread::sleep_for(kTick);
    try {
      if (hive_) hive_->Sweep();
      if (++ticks_ % kTicksPerSecond != 0) return;
      for (Listener& listener : listeners_) listener.Sweep();
      if (metastore_) metastore_->Sweep();
      if (ticks_ % (kSecondsBetweenReleases * kTicksPerSecond) == 0) ReleaseIdleMemory();
    } catch (const std::exception& error) {
      Log(fmt::format("Could not clear up: {}", error.what()));
    }
  }

  ServerOptions options_;
  Limits limits_;
  Gatekeeper gatekeeper_;
  Session own_session_;
  Metrics metrics_;
  std::atomic<bool> draining_ = false;
  rpc::TlsFactoryPtr tls_;
  std::optional<SessionRegistry> hive_;
  std::optional<MetastoreService> metastore_;
  int64_t ticks_ = 0;
  std::list<Listener> listeners_;  // last, as their threads use all the rest
};

}  // namespace

void Serve(ServerOptions options) {
  CountStopSignals();
  AllowAllDescriptors();
  rpc::SilenceThrift();
  Server(std::move(options)).Run();
  Log("Stopped");
}

}  // namespace skep::server
