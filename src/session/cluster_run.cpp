#include "session/cluster_run.h"

#include "cluster/compaction_job.h"
#include "cluster/coordinator.h"
#include "cluster/cut.h"

namespace skep {
namespace {

constexpr std::string_view kEngine = "hive.execution.engine";
constexpr std::string_view kMaster = "skep.spark.master";

bool AsksForSpark(const Settings& settings) {
  return EqualsIgnoreCase(Trim(settings.GetString(kEngine, "")), "spark");
}

bool HasCluster(const Settings& settings) { return !settings.GetString(kMaster, "").empty(); }

std::shared_ptr<cluster::Runner> RunnerFor(const Settings& settings) {
  return settings.Find(kMaster) == "in-process" ? cluster::InProcessRunner(settings)
                                                : cluster::SparkRunner(settings);
}

// One plan's use of the cluster, which starts only once it is needed.
class ClusterRun {
 public:
  ClusterRun(const plan::NodePtr& plan, const Environment& environment, Engine& engine,
             std::function<std::optional<WriteOrder>()> share_write)
      : plan_(plan), settings_(environment.settings), engine_(engine), surveyor_(settings_) {
    if (!AsksForSpark(settings_) || !HasCluster(settings_)) return;
    const cluster::Surroundings surroundings{
        .slots = [this] { return Runner().Slots([this] { engine_.ThrowIfCancelled(); }); },
        .is_private =
            [&](const plan::Scan& scan) { return IsTemporary(scan.table, environment.catalog); },
        .share_write = std::move(share_write)};
    staged_ = cluster::Cut(plan, settings_, surveyor_, surroundings);
  }

  std::vector<std::string> Describe() const {
    return staged_ ? cluster::Describe(*staged_) : std::vector<std::string>();
  }

  EarlyStages Run(SharedWrite* write) {
    if (!staged_) return {plan_};
    cluster::Coordinator coordinator(*staged_, settings_, engine_, Runner());
    EarlyStages stages;
    if (staged_->write) {
      stages.rows_written = coordinator.Write(*write);
    } else {
      stages.rest = coordinator.RunAllButLast();
    }
    stages.warning = coordinator.warning();
    return stages;
  }

 private:
  // Its files are in a folder of this machine.
  static bool IsTemporary(const std::string& name, Catalog& catalog) {
    const size_t dot = name.find('.');
    if (dot == std::string::npos || name.find('`') != std::string::npos) return false;
    const std::optional<Table> table = catalog.FindTable(name.substr(0, dot), name.substr(dot + 1));
    return table && table->temporary;
  }

  cluster::Runner& Runner() {
    if (!runner_) runner_ = RunnerFor(settings_);
    return *runner_;
  }

  plan::NodePtr plan_;
  const Settings& settings_;
  Engine& engine_;
  Surveyor surveyor_;
  std::shared_ptr<cluster::Runner> runner_;
  std::optional<cluster::StagedPlan> staged_;
};

}  // namespace

EarlyStages RunOnCluster(const plan::NodePtr& plan, const Environment& environment, Engine& engine,
                         StagedWrite* write) {
  auto* shared = dynamic_cast<SharedWrite*>(write);
  const auto share = [&] { return shared != nullptr ? shared->Share() : std::nullopt; };
  return ClusterRun(plan, environment, engine, share).Run(shared);
}

std::optional<acid::CompactedFiles> CompactOnCluster(const acid::Compaction& compaction,
                                                     const Settings& settings, Staging& staging,
                                                     const std::function<void()>& check) {
  if (!AsksForSpark(settings) || !HasCluster(settings)) return std::nullopt;
  std::vector<int32_t> buckets;
  int64_t total = 0;
  for (const auto& [bucket, bytes] : BytesByBucket(compaction)) {
    buckets.push_back(bucket);
    total += bytes;
  }
  if (buckets.size() < 2 || total <= cluster::SmallBytes(settings)) return std::nullopt;
  return cluster::CompactInTasks(compaction, buckets, settings, staging, *RunnerFor(settings),
                                 check);
}

std::vector<std::string> ExplainPlan(const plan::NodePtr& plan, const Environment& environment,
                                     Engine& engine, bool analyze,
                                     const std::optional<Table>& target) {
  // The write is not begun, and the query's columns are taken to be the table's.
  const auto share = [&] {
    const bool is_shared = !analyze && target && !target->temporary &&
                           target->storage.columns.size() <= plan->columns.size();
    return is_shared ? std::optional(WriteOrder{.table = *target}) : std::nullopt;
  };
  ClusterRun run(plan, environment, engine, share);
  std::vector<std::string> lines = run.Describe();
  if (!lines.empty() && !analyze) return lines;
  if (!lines.empty()) lines.emplace_back("Measured in the last stage:");
  std::ranges::move(engine.Explain(*run.Run(nullptr).rest, environment.settings, analyze),
                    std::back_inserter(lines));
  return lines;
}

std::optional<std::string> EngineWarning(std::string_view key, const Settings& settings) {
  if (!key.ends_with(kEngine) || !AsksForSpark(settings) || HasCluster(settings))
    return std::nullopt;
  return fmt::format("Statements run on this machine alone, because {} names no Spark cluster.",
                     kMaster);
}

}  // namespace skep
