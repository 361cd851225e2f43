#include "cli/ingest.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>

#include "cli/interrupt.h"

namespace skep::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostBatchBytes = size_t{128} << 20;
constexpr size_t kReadBytes = size_t{1} << 20;
// Ctrl-C may reach another thread, and so not end a wait.
constexpr std::chrono::milliseconds kLongestWait{200};

class Ingester {
 public:
  Ingester(Session& session, Console& console, const Options& options)
      : session_(session),
        console_(console),
        options_(*options.ingest),
        silent_(options.silent),
        committed_(session.LastBatch(options_.batch.table, options_.batch.writer).value_or(0)),
        skipped_(std::max<int64_t>(committed_, options_.header ? 1 : 0)) {
    if (committed_ > 0) Say(fmt::format("The table has lines 1 to {} already", committed_));
  }

  Flow Run() {
    const InterruptScope interrupts(InterruptScope::Reads::kResume);
    std::string piece(kReadBytes, '\0');
    while (!interrupts.Interrupted()) {
      if (!batch_.empty() && Clock::now() >= deadline_) Commit();
      if (!InputIsReady()) continue;
      const ssize_t count = read(STDIN_FILENO, piece.data(), piece.size());
      if (count < 0) {
        throw Error(ErrorCode::kStorage, "Cannot read standard input: {}",
                    std::generic_category().message(errno));
      }
      if (count == 0) return Finish();
      Take({piece.data(), static_cast<size_t>(count)});
    }
    Commit();
    return Flow::kInterrupted;
  }

 private:
  void Say(const std::string& message) {
    if (!silent_) console_.Say(message);
  }

  bool InputIsReady() const {
    auto wait = kLongestWait;
    if (!batch_.empty()) {
      wait = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()),
                        std::chrono::milliseconds(0), wait);
    }
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, static_cast<int>(wait.count())) > 0;
  }

  void Take(std::string_view piece) {
    for (size_t end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      AddLine(piece.substr(0, end + 1));
      piece.remove_prefix(end + 1);
    }
    unfinished_.append(piece);
    if (unfinished_.size() > kMostBatchBytes) {
      Commit();
      throw Error(ErrorCode::kLimitExceeded, "Line {} is longer than the limit of {} MiB",
                  lines_ + 1, kMostBatchBytes >> 20);
    }
  }

  void AddLine(std::string_view ending) {
    if (++lines_ > skipped_) {
      if (batch_.empty()) {
        first_line_ = lines_;
        deadline_ = Clock::now() + std::chrono::ceil<Clock::duration>(
                                       std::chrono::duration<double>(options_.commit_seconds));
      }
      batch_.append(unfinished_).append(ending);
      if (lines_ - first_line_ + 1 >= options_.commit_rows || batch_.size() >= kMostBatchBytes) {
        Commit();
      }
    }
    unfinished_.clear();
  }

  Flow Finish() {
    // A producer that died in mid-line would never get to send the rest of it.
    const bool may_be_cut = !options_.batch.writer.empty() && lines_ >= committed_ &&
                            lseek(STDIN_FILENO, 0, SEEK_CUR) < 0;
    if (!unfinished_.empty() && !may_be_cut) AddLine("\n");
    Commit();
    if (!unfinished_.empty()) {
      throw Error(ErrorCode::kInvalidValue,
                  "Line {} has no line feed, so it may have been cut short, and was left out",
                  lines_ + 1)
          .Remedy("The lines before it are committed. End it, and send the input again.");
    }
    if (lines_ < committed_) {
      throw Error(ErrorCode::kInvalidValue,
                  "The input has {} lines, but the table has {} from the writer '{}'", lines_,
                  committed_, options_.batch.writer)
          .Remedy("A writer id names one input. Give new lines a new one.");
    }
    return Flow::kContinue;
  }

  void Commit() {
    if (batch_.empty()) return;
    IngestBatch batch = options_.batch;
    batch.lines = batch_;
    batch.number = lines_;
    batch.follows = committed_;
    try {
      Warnings warnings(*this);
      session_.Ingest(batch, warnings);
    } catch (Error& error) {
      error.In(fmt::format("the batch of input lines {} to {}", first_line_, lines_));
      if (first_line_ > 1) error.Remedy("The lines before it are committed.");
      throw;
    }
    Say(fmt::format("Committed lines {} to {}", first_line_, lines_));
    committed_ = lines_;
    batch_.clear();
  }

  class Warnings final : public IgnoredResult {
   public:
    explicit Warnings(Ingester& ingester) : ingester_(ingester) {}
    void Warn(std::string_view message) override {
      ingester_.Say(fmt::format("WARNING: {}", message));
    }

   private:
    Ingester& ingester_;
  };

  Session& session_;
  Console& console_;
  const IngestOptions& options_;
  bool silent_;
  // Counts of lines from the start of the input.
  int64_t committed_;
  int64_t skipped_;
  int64_t lines_ = 0;
  std::string unfinished_;  // a line whose end has not come

  std::string batch_;
  int64_t first_line_ = 0;
  Clock::time_point deadline_;
};

}  // namespace

Flow RunIngest(Session& session, Console& console, const Options& options) {
  return Ingester(session, console, options).Run();
}

}  // namespace skep::cli
