#include "engine/runtime.h"

#include <cstdlib>
#include <duckdb/main/client_config.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/valid_checker.hpp>
#include <filesystem>

#include "common/error.h"
#include "common/parallel.h"
#include "engine/call_function.h"
#include "engine/scan/scan_function.h"
#include "engine/totals.h"

namespace skep {
namespace {

constexpr int64_t kMostThreads = 1024;
// The parser bounds the depth of what users write; each of their levels is several of DuckDB's.
constexpr uint64_t kMostExpressionDepth = 100'000;

// Spilled rows are the user's data, so only the user may enter the folder.
std::string MakeSpillDirectory(const std::string& parent) {
  std::string path = parent + "/skep-spill-XXXXXX";
  return mkdtemp(path.data()) != nullptr ? path : "";
}

}  // namespace

Runtime::Connection::Connection(Runtime& runtime, const Settings& settings)
    : runtime_(runtime), connection_(runtime.Database(settings)) {
  duckdb::ClientConfig& config = duckdb::ClientConfig::GetConfig(*connection_.context);
  config.enable_progress_bar = runtime.progress_watched_;
  config.print_progress_bar = false;
  const std::scoped_lock lock(runtime.mutex_);
  runtime.ThrowIfCancelled();
  runtime.running_.push_back(&connection_);
}

Runtime::Connection::~Connection() {
  const std::scoped_lock lock(runtime_.mutex_);
  std::erase(runtime_.running_, &connection_);
}

Runtime::~Runtime() { Stop(); }

void Runtime::Stop() {
  database_.reset();
  std::error_code ignored;
  if (!spill_directory_.empty()) std::filesystem::remove_all(spill_directory_, ignored);
}

duckdb::DuckDB& Runtime::Database(const Settings& settings) {
  std::error_code ignored;
  const Limits limits{
      .threads = settings.GetInt("skep.threads", static_cast<int64_t>(ProcessorCount())),
      .memory = settings.GetBytes("skep.memory.limit", 0),
      .spill_parent = settings.GetString("skep.spill.directory",
                                         std::filesystem::temp_directory_path(ignored).string())};
  if (limits.threads < 1 || limits.threads > kMostThreads) {
    throw Error(ErrorCode::kInvalidSetting, "skep.threads must be from 1 to {}, not {}",
                kMostThreads, limits.threads);
  }
  if (database_ && limits == limits_ &&
      !duckdb::ValidChecker::IsInvalidated(*database_->instance)) {
    return *database_;
  }
  Stop();
  limits_ = limits;
  spill_directory_ = MakeSpillDirectory(limits.spill_parent);

  duckdb::DBConfig config;
  config.options.maximum_threads = limits.threads;
  if (limits.memory > 0) config.options.maximum_memory = limits.memory;
  // With nowhere to spill, a query that fits in memory still runs.
  config.options.use_temporary_directory = !spill_directory_.empty();
  config.options.temporary_directory = spill_directory_;
  config.SetOptionByName("autoload_known_extensions", false);
  config.SetOptionByName("autoinstall_known_extensions", false);

  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(kMostExpressionDepth));
  database_ = std::make_unique<duckdb::DuckDB>(nullptr, &config);
  duckdb::ExtensionLoader loader(*database_->instance, "skep");
  loader.RegisterFunction(CallFunction());
  loader.RegisterFunction(ConstantFunction());
  for (duckdb::AggregateFunction& total : TotalFunctions())
    loader.RegisterFunction(std::move(total));
  loader.RegisterFunction(ScanFunction());
  // Set on the running database, this still lets it use its spill directory.
  database_->instance->config.SetOption(
      database_->instance.get(), *duckdb::DBConfig::GetOptionByName("enable_external_access"),
      false);
  return *database_;
}

void Runtime::Cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
  for (duckdb::Connection* connection : running_) connection->Interrupt();
}

void Runtime::ThrowIfCancelled() const {
  if (cancelled_) throw Error(ErrorCode::kCancelled, "The statement was cancelled");
}

std::optional<double> Runtime::Progress() const {
  progress_watched_ = true;
  const std::scoped_lock lock(mutex_);
  const double percent = running_.empty() ? -1 : running_.back()->GetQueryProgress();
  return percent < 0 ? std::nullopt : std::optional(percent / 100);
}

}  // namespace skep
