#include "cluster/compaction_job.h"

#include "cluster/task.h"
#include "tables/task_files.h"
#include "types/wire.h"

namespace skep {

// Only of a file that is complete.
template <>
struct WireForm<StagedFile> {
  static void Put(WireWriter& out, const StagedFile& file) { out.Put(file.path, file.name); }
  static StagedFile Get(WireReader& in) { return {in.Get<std::string>(), in.Get<std::string>()}; }
};

namespace cluster {
namespace {

struct Order {
  acid::Compaction compaction;
  std::vector<int32_t> buckets;  // by task
  std::string folder;
};

}  // namespace

acid::CompactedFiles CompactInTasks(const acid::Compaction& compaction,
                                    const std::vector<int32_t>& buckets, const Settings& settings,
                                    Staging& staging, Runner& runner, const Runner::Check& check) {
  const Order order{compaction, buckets, staging.NewPath(compaction.partition.storage.location)};
  Job job;
  job.stages.push_back({.order = StageOrder{.compaction = ToWire(order)}.Encode(settings),
                        .shares = std::vector(buckets.size(), ToWire(SlotFiles()))});
  Inbox inbox(settings);
  inbox.Expect(0, {}, buckets.size());
  runner.Run(job, [&](std::string block) { inbox.Add(std::move(block)); }, check);
  inbox.RequireEndings(0);
  acid::CompactedFiles all;
  for (const auto& [task, ending] : inbox.endings()) {
    const auto files = FromWire<acid::CompactedFiles>(ending.compacted);
    all.rows.insert(all.rows.end(), files.rows.begin(), files.rows.end());
    all.deletes.insert(all.deletes.end(), files.deletes.begin(), files.deletes.end());
  }
  return all;
}

std::string CompactInTask(std::string_view order, size_t task, const Settings& settings,
                          const Runner::Check& check) {
  const auto [compaction, buckets, folder] = FromWire<Order>(order);
  Staging staging(NewAttemptFolder(folder, task));
  acid::CompactedFiles files =
      acid::CompactBuckets(compaction, buckets.at(task), settings, staging, staging.root(), check);
  for (StagedFile& file : files.rows) file.path = KeepAt(file, staging.root() + "/rows");
  for (StagedFile& file : files.deletes) file.path = KeepAt(file, staging.root() + "/deletes");
  return ToWire(files);
}

}  // namespace cluster
}  // namespace skep
