#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "bindings.h"
#include "cluster/running_task.h"
#include "cluster/task_settings.h"

namespace skep::python {
namespace {

std::string_view View(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// It takes all of its blocks, and is then an iterator over those that it sends.
class StageTask {
 public:
  StageTask(const nb::bytes& order, const nb::bytes& share, size_t number, int64_t threads)
      : task_(View(order), View(share), number, cluster::ShareOfMachine(threads)) {}

  void Receive(const nb::bytes& block) { task_.Receive(std::string(View(block))); }

  std::pair<size_t, nb::bytes> Next() {
    // One of Spark's workers runs one task at a time, and its engine need not start again for each.
    static Engine& engine = *new Engine;
    std::optional<std::pair<size_t, std::string>> sent;
    {
      const nb::gil_scoped_release others_run;
      sent = (running_ ? *running_ : running_.emplace(task_, engine)).Next();
    }
    if (!sent) throw nb::stop_iteration();
    return {sent->first, nb::bytes(sent->second.data(), sent->second.size())};
  }

 private:
  cluster::Task task_;
  std::optional<cluster::RunningTask> running_;
};

}  // namespace

void BindCluster(nb::module_& module) {
  nb::class_<StageTask>(module, "StageTask")
      .def(nb::init<const nb::bytes&, const nb::bytes&, size_t, int64_t>())
      .def("receive", &StageTask::Receive)
      .def("__iter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__next__", &StageTask::Next);
}

}  // namespace skep::python
