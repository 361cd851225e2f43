#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "catalog/remote/options.h"
#include "catalog/thrift/wire.h"
#include "common/error.h"

namespace skep::remote {

// An exception that the call declares. The metastore has then changed nothing.
class Refusal : public Error {
 public:
  explicit Refusal(const hms::Failure& failure);
  hms::Fault fault() const { return fault_; }

 private:
  hms::Fault fault_;
};

// The connections to one metastore, made when they are first needed. Safe on any thread.
//
// Calls throw Refusal; kUnsupported if the metastore lacks the call; and kConnection if none of
// its addresses answers.
class Client {
 public:
  explicit Client(Options options);

  // For a call that is safe to repeat. If its answer is lost, it goes to the next address.
  template <typename Result = void, typename... Arguments>
  Result Ask(std::string_view call, const Arguments&... arguments) {
    return Call<Result>(/*repeatable=*/true, call, arguments...);
  }

  // For any other, which is sent once. If its answer is lost, it throws kCommitUnknown.
  template <typename Result = void, typename... Arguments>
  Result Tell(std::string_view call, const Arguments&... arguments) {
    return Call<Result>(/*repeatable=*/false, call, arguments...);
  }

  // `newer` makes the call that it is given. If the metastore lacks that, `older` answers.
  template <typename Newer, typename Older>
  auto Either(std::string_view call, const Newer& newer, const Older& older) {
    try {
      return newer(call);
    } catch (const Error&) {
      if (!Lacks(call)) throw;
    }
    return older();
  }

  // 2, 3 or 4: the major version of Hive whose calls it has.
  int Generation();
  std::chrono::milliseconds late_calls() const { return options_.late_calls; }
  size_t batch() const { return options_.batch; }

 private:
  using Exchange = std::function<void(hms::TProtocol&)>;

  struct Connection {
    std::shared_ptr<hms::TProtocol> protocol;
    size_t endpoint = 0;
    std::chrono::steady_clock::time_point last_used;
  };

  template <typename Result, typename... Arguments>
  Result Call(bool repeatable, std::string_view call, const Arguments&... arguments) {
    if constexpr (std::same_as<Result, void>) {
      Run(repeatable, call, [&](hms::TProtocol& to) { hms::Call(to, call, arguments...); });
    } else {
      Result result{};
      Run(repeatable, call,
          [&](hms::TProtocol& to) { result = hms::Call<Result>(to, call, arguments...); });
      return result;
    }
  }

  void Run(bool repeatable, std::string_view call, const Exchange& exchange);
  void RunOn(Connection& connection, std::string_view call, const Exchange& exchange);
  Connection Take(bool must_be_alive);
  Connection Connect();
  void Introduce(hms::TProtocol& protocol);
  void PassOver(size_t endpoint);
  bool Lacks(std::string_view call);

  const Options options_;
  const std::string name_;  // by which Skep's service knows all its connections as one client's
  std::atomic<int> generation_ = 0;
  std::atomic<size_t> preferred_ = 0;
  std::mutex mutex_;
  std::vector<Connection> idle_;
  std::set<std::string, std::less<>> lacking_;
};

// Nullopt if the metastore says that there is no such object.
template <typename Find>
auto IfFound(const Find& find) -> std::optional<decltype(find())> {
  try {
    return find();
  } catch (const Refusal& refusal) {
    if (refusal.fault() != hms::Fault::kNoSuchObject) throw;
    return std::nullopt;
  }
}

}  // namespace skep::remote
