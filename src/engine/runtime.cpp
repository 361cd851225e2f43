#include "engine/runtime.h"

#include <duckdb/main/client_config.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/storage/buffer/buffer_pool.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include "common/error.h"
#include "common/resources.h"
#include "engine/bucket_join.h"
#include "engine/call_function.h"
#include "engine/claim_checks.h"
#include "engine/grouping/array_grouping_rule.h"
#include "engine/grouping/early_totals.h"
#include "engine/grouping/fused_keys.h"
#include "engine/join_sieves.h"
#include "engine/mark_joins.h"
#include "engine/rank_limits.h"
#include "engine/scan/remote_tables.h"
#include "engine/scan/scan_function.h"
#include "engine/shared_parsing.h"
#include "engine/spill_folder.h"
#include "engine/text_sort_keys.h"
#include "engine/totalling/scan_totals.h"
#include "engine/totals.h"
#include "engine/user_aggregate.h"

// DuckDB's library exports the controls of its jemalloc, but has no header for them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" int duckdb_je_mallctl(const char* name, void* old_value, size_t* old_size, void* value,
                                 size_t size);
extern "C" size_t duckdb_je_opt_lg_extent_max_active_fit;
// NOLINTEND(readability-identifier-naming)

namespace skep {
namespace {

// The parser bounds the depth of what users write; each of their levels is several of DuckDB's.
constexpr uint64_t kMostExpressionDepth = 100'000;
// Up to this many, a join hands the scan a list of its keys, by which pages can be skipped.
constexpr uint64_t kMostListedKeys = 400;

struct Limits {
  int64_t threads = 0;
  int64_t memory = 0;  // 0 leaves DuckDB's share of the machine
  std::string spill_parent;

  bool operator==(const Limits&) const = default;
};

// DuckDB's eviction queues each keep 32,768 entries of blocks that are long gone. Strewn over the
// heap, they make a server grow for hours. This drops those at the front, and evicts the first live
// block of each queue. The method is protected, but DuckDB keeps it for extensions, and has no
// other.
class QueueSweeper : duckdb::BufferPool {
 public:
  static constexpr uint64_t kConnectionsBetweenSweeps = 500;

  static void Sweep(duckdb::BufferPool& pool) {
    try {
      (pool.*&QueueSweeper::PurgeAgedBlocks)(/*max_age_sec=*/UINT32_MAX);
    } catch (const duckdb::Exception&) {  // NOLINT(bugprone-empty-catch): the block stays in memory
    }
  }
};

// DuckDB returns freed pages to the system within a second, and the next hash table faults them in
// again. It still returns them at once when memory is short, or a thread has become idle.
void KeepFreedPagesLonger() {
  // By default jemalloc cuts nothing from a freed range that is 64 times too large. The vectors of
  // a wide table merge into such ranges, and so each query would fault in new pages.
  duckdb_je_opt_lg_extent_max_active_fit = 20;
  ssize_t milliseconds = 10'000;
  for (const char* control : {"arenas.dirty_decay_ms", "arena.0.dirty_decay_ms"}) {
    duckdb_je_mallctl(control, nullptr, nullptr, &milliseconds, sizeof milliseconds);
  }
}

}  // namespace

struct Runtime::Instance {
  explicit Instance(Limits wanted);

  Limits limits;
  SpillFolder spill;  // outlives the database
  std::unique_ptr<duckdb::DuckDB> database;
  std::mutex mutex;
  std::shared_ptr<DataCache> cache;  // its blocks are the database's
};

Runtime::Instance::Instance(Limits wanted) : limits(std::move(wanted)), spill(limits.spill_parent) {
  const std::string& spill_folder = spill.path();
  static std::once_flag once;
  std::call_once(once, KeepFreedPagesLonger);
  duckdb::DBConfig config;
  config.options.maximum_threads = limits.threads;
  if (limits.memory > 0) config.options.maximum_memory = limits.memory;
  // With nowhere to spill, a query that fits in memory still runs.
  config.options.use_temporary_directory = !spill_folder.empty();
  config.options.temporary_directory = spill_folder;
  config.options.buffer_manager_track_eviction_timestamps = true;
  // It takes any expression of a row number for the number itself, and ranks reach it in no other
  // way. RankLimitRule stands in for it.
  config.options.disabled_optimizers.insert(duckdb::OptimizerType::TOP_N_WINDOW_ELIMINATION);
  config.SetOptionByName("autoload_known_extensions", false);
  config.SetOptionByName("autoinstall_known_extensions", false);
  // It stores nothing that a failure could damage, and other sessions' queries must go on.
  config.SetOptionByName("disable_database_invalidation", true);

  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(kMostExpressionDepth));
  config.SetOptionByName("dynamic_or_filter_threshold", duckdb::Value::UBIGINT(kMostListedKeys));
  database = std::make_unique<duckdb::DuckDB>(nullptr, &config);
  for (const auto rule : {MarkJoinRule, EarlyTotalsRule, ClaimCheckRule, BucketJoinRule,
                          SharedParsingRule, JoinSieveRule, RankLimitRule, HeadStartRule,
                          TextSortKeyRule, ArrayGroupingRule, FusedKeysRule, TakenRowsRule}) {
    duckdb::OptimizerExtension::Register(database->instance->config, rule());
  }
  duckdb::ExtensionLoader loader(*database->instance, "skep");
  loader.RegisterFunction(CallFunction());
  loader.RegisterFunction(ConstantFunction());
  for (duckdb::AggregateFunction& total : TotalFunctions())
    loader.RegisterFunction(std::move(total));
  loader.RegisterFunction(UserAggregateFunction());
  loader.RegisterFunction(ScanFunction());
  // Set on the running database, this still lets it use its spill directory.
  database->instance->config.SetOption(database->instance.get(),
                                       *duckdb::DBConfig::GetOptionByName("enable_external_access"),
                                       false);
}

Runtime::Connection::Connection(Runtime& runtime, const Settings& settings)
    : runtime_(runtime),
      instance_(runtime.InstanceFor(settings)),
      connection_(*instance_->database) {
  duckdb::ClientConfig& config = duckdb::ClientConfig::GetConfig(*connection_.context);
  config.enable_progress_bar = runtime.progress_watched_;
  config.print_progress_bar = false;
  if (connection_.context->GetConnectionId() % QueueSweeper::kConnectionsBetweenSweeps == 0) {
    QueueSweeper::Sweep(
        duckdb::BufferManager::GetBufferManager(*connection_.context).GetBufferPool());
  }
  const std::scoped_lock lock(runtime.mutex_);
  runtime.ThrowIfCancelled();
  runtime.running_.push_back(&connection_);
}

Runtime::Connection::~Connection() {
  const std::scoped_lock lock(runtime_.mutex_);
  std::erase(runtime_.running_, &connection_);
}

CacheUse Runtime::Connection::UseCache(const Settings& settings) {
  auto& buffers = duckdb::BufferManager::GetBufferManager(*instance_->database->instance);
  const auto limit = static_cast<int64_t>(buffers.GetMaxMemory());
  const auto size = static_cast<size_t>(
      std::clamp<int64_t>(settings.GetBytes("skep.cache.size", limit / 4), 0, limit));
  const std::scoped_lock lock(instance_->mutex);
  std::shared_ptr<DataCache>& cache = instance_->cache;
  if (size == 0) {
    cache.reset();
    return {};
  }
  if (!cache || cache->capacity() != size) {
    cache = std::make_shared<DataCache>(size, instance_->limits.threads, buffers);
  }
  return {cache, cache->NumberQuery()};
}

std::shared_ptr<Runtime::Instance> Runtime::InstanceFor(const Settings& settings) {
  static std::mutex mutex;
  static std::weak_ptr<Instance> newest;
  const Limits limits{.threads = ThreadCount(settings),
                      .memory = MemoryLimit(settings).value_or(0),
                      .spill_parent = SpillDirectory(settings)};
  const auto serves = [&] { return instance_ && instance_->limits == limits; };
  if (serves()) return instance_;
  instance_.reset();
  const std::scoped_lock lock(mutex);
  instance_ = newest.lock();
  if (!serves()) newest = instance_ = std::make_shared<Instance>(limits);
  return instance_;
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
