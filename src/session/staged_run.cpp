#include "session/staged_run.h"

#include "tables/delta/delta_snapshot.h"

namespace skep {

std::vector<std::string> RunBranches(std::span<const Branch> branches, const Settings& settings,
                                     Engine& engine) {
  const auto check = [&] { engine.ThrowIfCancelled(); };
  for (const Branch& branch : branches) {
    for (const plan::NodePtr& plan : branch.plans) {
      engine.Write(*plan, settings, [&] { return branch.write->NewWriter(); });
    }
    branch.write->Prepare(check);
  }
  check();
  std::vector<std::string> warnings;
  for (const Branch& branch : branches) {
    branch.write->Commit();
    if (std::string warning = branch.write->Warning(); !warning.empty()) {
      warnings.push_back(std::move(warning));
    }
  }
  return warnings;
}

std::unique_ptr<TableChange> BeginChange(const Table& table, const ChangeRequest& request,
                                         const Environment& environment) {
  if (IsDeltaTable(table)) {
    return BeginDeltaChange(table, request, environment.catalog, environment.settings);
  }
  if (!IsAcidTable(table)) return nullptr;
  return BeginAcidChange(table, request, environment.catalog, environment.transaction,
                         environment.settings);
}

}  // namespace skep
