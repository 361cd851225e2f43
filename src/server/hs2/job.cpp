#include "server/hs2/job.h"

#include <algorithm>

#include "common/process_settings.h"
#include "common/waiting.h"
#include "server/log.h"
#include "sql/script.h"
#include "types/number_text.h"

namespace skep::server {
namespace {

// Clients may leave a semicolon at the end, and comments at the start.
std::string OnlyStatement(std::string_view text) {
  sql::ScriptSplitter splitter;
  splitter.Append(text);
  splitter.Append("\n");
  std::optional<sql::ScriptStatement> first = splitter.Next();
  const bool more = first && (splitter.Next() || splitter.Finish());
  if (!first) first = splitter.Finish();
  // The value of a SET runs to the end, with any semicolons in it.
  if (more && EqualsIgnoreCase(first->text.substr(0, 4), "set ")) return std::string(Trim(text));
  if (more) throw Error(ErrorCode::kSyntax, "A call takes one statement, and this has several");
  return first ? std::move(first->text) : std::string();
}

// As Hive reads a time whose unit is seconds unless it has one.
std::chrono::seconds TimeoutSetting(const Job& job, const Settings& settings) {
  constexpr std::string_view kKey = "hive.query.timeout.seconds";
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"", 1},   {"s", 1},    {"sec", 1},  {"seconds", 1},
      {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string_view text =
      Trim(Lookup(job.overlay, kKey).value_or(settings.Find(kKey).value_or("0")));
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = ParseIntegerAs<int32_t>(text.substr(0, digits));
  for (const auto& [unit, seconds] : kUnits) {
    if (count && EqualsIgnoreCase(Trim(text.substr(digits)), unit)) {
      return std::chrono::seconds(*count * seconds);
    }
  }
  throw Error(ErrorCode::kInvalidSetting, "{} is '{}', but must be a time such as 90s or 5m", kKey,
              text);
}

void RunStatement(const Job& job, const std::string& statement, Operation& operation,
                  Session& session, StatementQueue& queue) {
  const StatementTraits traits = session.TraitsOf(statement);
  constexpr std::chrono::seconds kLongest = std::chrono::years(100);
  const std::chrono::seconds timeout = job.timeout.count() > 0 || !traits.reads_data
                                           ? job.timeout
                                           : TimeoutSetting(job, session.settings());
  operation.Expect(traits.returns_rows, std::min(timeout, kLongest));
  // Others may be waiting for the locks of an open transaction.
  const bool queues = traits.reads_data && !session.InTransaction();
  for (bool alone = false;; alone = true) {
    std::optional<StatementQueue::Turn> turn;
    if (queues) turn.emplace(queue, session.user(), alone, [&] { operation.ThrowIfStopped(); });
    const WaitHandler waits([&](const Wait& wait) { turn ? turn->LendDuring(wait) : wait(); });
    // From then on it goes only as fast as its client, which must not hold others up.
    operation.Start([&] { turn.reset(); });
    try {
      return session.Execute(statement, operation, job.overlay);
    } catch (const Error& error) {
      // Others may have had the memory that it needed.
      const bool deserves_another_try = error.code() == ErrorCode::kLimitExceeded && turn &&
                                        turn->HadCompany() && traits.all_or_nothing;
      if (!deserves_another_try || !operation.Restart()) throw;
      operation.Note("INFO  : It met a limit while other statements ran, and will run again alone");
    }
  }
}

}  // namespace

void RunJob(const Job& job, Operation& operation, Session& session, StatementQueue& queue,
            Metrics& metrics) {
  const Clock::time_point start = Clock::now();
  std::string statement;
  std::optional<Error> failure;
  try {
    operation.ThrowIfStopped();
    if (job.listing) {
      operation.Start([] {});
      job.listing(session, operation);
    } else {
      operation.Note(fmt::format("INFO  : Executing command(queryId={})", operation.id()));
      statement = OnlyStatement(session.Substitute(job.statement));
      RunStatement(job, statement, operation, session, queue);
    }
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = Error(ErrorCode::kInternal, "{}", error.what());
  } catch (const NoMoreRowsWanted&) {
    // A listing that was closed.
  }
  const auto describe = [&](const Error& error) {
    return WithoutSecrets(DescribeFailure(error, WithoutSecrets(statement, session.settings())),
                          session.settings());
  };
  if (job.listing) return operation.End(failure, describe);
  if (failure) session.FailTransaction();
  const std::chrono::duration<double> time = Clock::now() - start;
  operation.Note(
      fmt::format("INFO  : Completed executing command(queryId={}); Time taken: {:.3f} seconds",
                  operation.id(), time.count()));
  const ErrorCode code = failure ? failure->code() : ErrorCode();
  ++(!failure                                                        ? metrics.statements_succeeded
     : code == ErrorCode::kCancelled || code == ErrorCode::kTimedOut ? metrics.statements_stopped
                                                                     : metrics.statements_failed);
  metrics.statement_micros += static_cast<int64_t>(time.count() * 1e6);
  operation.End(failure, describe);
  // An error's text may quote a value, so only its code is logged.
  Log(fmt::format("Statement {} of {} {} in {:.3f} s", operation.id(), session.user(),
                  failure ? fmt::format("failed with {}", static_cast<int>(code)) : "succeeded",
                  time.count()));
}

}  // namespace skep::server
