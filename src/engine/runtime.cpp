#include "engine/runtime.h"

#include <duckdb/main/client_config.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/valid_checker.hpp>
#include <filesystem>

#include "common/error.h"
#include "common/resources.h"
#include "engine/bucket_join.h"
#include "engine/call_function.h"
#include "engine/scan/scan_function.h"
#include "engine/totals.h"

namespace skep {
namespace {

// The parser bounds the depth of what users write; each of their levels is several of DuckDB's.
constexpr uint64_t kMostExpressionDepth = 100'000;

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

duckdb::DuckDB& Runtime::Database(const Settings& settings) {
  std::error_code ignored;
  const Limits limits{
      .threads = ThreadCount(settings),
      .memory = MemoryLimit(settings).value_or(0),
      .spill_parent = settings.GetString("skep.spill.directory",
                                         std::filesystem::temp_directory_path(ignored).string())};
  if (database_ && limits == limits_ &&
      !duckdb::ValidChecker::IsInvalidated(*database_->instance)) {
    return *database_;
  }
  database_.reset();
  limits_ = limits;
  const std::string& spill_folder = spill_folder_.emplace(limits.spill_parent).path();

  duckdb::DBConfig config;
  config.options.maximum_threads = limits.threads;
  if (limits.memory > 0) config.options.maximum_memory = limits.memory;
  // With nowhere to spill, a query that fits in memory still runs.
  config.options.use_temporary_directory = !spill_folder.empty();
  config.options.temporary_directory = spill_folder;
  config.SetOptionByName("autoload_known_extensions", false);
  config.SetOptionByName("autoinstall_known_extensions", false);

  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(kMostExpressionDepth));
  database_ = std::make_unique<duckdb::DuckDB>(nullptr, &config);
  duckdb::OptimizerExtension::Register(database_->instance->config, BucketJoinRule());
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
