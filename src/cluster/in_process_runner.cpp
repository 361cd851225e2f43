#include "cluster/runner.h"
#include "cluster/task.h"
#include "cluster/task_settings.h"

namespace skep::cluster {
namespace {

constexpr size_t kPretendedSlots = 3;

class InProcess final : public Runner {
 public:
  explicit InProcess(const Settings& settings) : local_(LocalSettings(settings)) {}

  size_t Slots(const Check& /*check*/) override { return kPretendedSlots; }

  void Run(const Job& job, const std::function<void(std::string)>& take,
           const Check& check) override {
    // By stage and partition.
    std::map<std::pair<size_t, size_t>, std::vector<std::string>> sent;
    for (size_t position = 0; position < job.stages.size(); ++position) {
      const Job::Stage& stage = job.stages[position];
      for (size_t number = 0; number < stage.shares.size(); ++number) {
        check();
        Task task(stage.order, stage.shares[number], number, local_);
        for (const std::string& block : stage.broadcast) task.Receive(block);
        for (const size_t input : stage.inputs) {
          for (std::string& block : sent[{input, number}]) task.Receive(std::move(block));
        }
        engine_.Resume();
        task.Run(engine_, [&](size_t partition, std::string block) {
          check();
          sent[{position, partition}].push_back(std::move(block));
        });
      }
    }
    for (std::string& block : sent[{job.stages.size() - 1, 0}]) take(std::move(block));
  }

 private:
  Properties local_;
  Engine engine_;
};

}  // namespace

std::shared_ptr<Runner> InProcessRunner(const Settings& settings) {
  return std::make_shared<InProcess>(settings);
}

}  // namespace skep::cluster
