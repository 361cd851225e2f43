#include "session/joint_commit.h"

#include <algorithm>
#include <exception>
#include <map>
#include <ranges>
#include <set>

#include "fs/real_path.h"
#include "tables/acid/acid_change.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/table_write.h"
#include "tables/joinable_write.h"
#include "tables/outside_write.h"

namespace skep {
namespace {

std::vector<StagedWrite*> OneForEachTable(std::span<StagedWrite* const> writes) {
  std::vector<StagedWrite*> kept;
  for (StagedWrite* write : writes) {
    const auto absorbs = [&](StagedWrite* earlier) {
      auto* joinable = dynamic_cast<JoinableWrite*>(earlier);
      return joinable != nullptr && joinable->Absorb(*write);
    };
    if (std::ranges::none_of(kept, absorbs)) kept.push_back(write);
  }
  return kept;
}

struct Targets {
  std::vector<AcidChange*> acid;
  // By their folders, which every statement so takes in the same order.
  std::map<std::string, TableWrite*> plain;
  std::map<std::string, OutsideWrite*> outside;
};

Targets ByKind(std::span<StagedWrite* const> writes) {
  Targets targets;
  std::set<std::string> folders;
  const auto claim = [&](const std::string& root) {
    std::string real = RealPath(root);
    if (folders.insert(real).second) return real;
    throw Error(ErrorCode::kUnsupported,
                "Two targets of the statement have the folder {}, and so cannot commit together",
                root)
        .Remedy("Write them in separate statements.");
  };
  for (StagedWrite* write : writes) {
    if (auto* acid = dynamic_cast<AcidChange*>(write)) {
      targets.acid.push_back(acid);
    } else if (auto* table = dynamic_cast<TableWrite*>(write)) {
      targets.plain.emplace(claim(table->staging().root()), table);
    } else {
      auto& outside = dynamic_cast<OutsideWrite&>(*write);
      targets.outside.emplace(claim(outside.root()), &outside);
    }
  }
  return targets;
}

void Transact(const Targets& targets, Catalog& catalog, const std::function<void()>& rest) {
  if (targets.plain.empty()) return catalog.Atomically(rest);
  const auto writes = std::views::values(targets.plain);
  TableWrite::CommitTogether(std::vector(writes.begin(), writes.end()), rest);
}

using Parts = std::vector<std::unique_ptr<OutsideWrite::Part>>;

// One that fails must not take the others with it.
void FinishParts(const Parts& parts, FollowUpRecord& record) {
  std::exception_ptr failure;
  bool owes_more = false;
  for (const auto& part : parts) {
    try {
      owes_more |= !part->Finish();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (!owes_more) record.Remove();
  if (failure) std::rethrow_exception(failure);
}

void AttemptWithOutside(const Targets& targets, Catalog& catalog,
                        const std::function<void()>& rest) {
  std::unique_ptr<FollowUpRecord> record;
  Parts parts;
  for (const auto& [folder, write] : targets.outside) parts.push_back(write->Join());
  bool may_be_committed = false;
  try {
    Transact(targets, catalog, [&] {
      std::vector<FollowUp> follow_ups;
      for (const auto& part : parts) {
        if (std::optional<FollowUp> owed = part->Prepare()) follow_ups.push_back(*std::move(owed));
      }
      record = std::make_unique<FollowUpRecord>(catalog, follow_ups);
      for (const auto& part : parts) part->Apply();
      rest();
      may_be_committed = true;
    });
  } catch (...) {
    if (!may_be_committed) throw;
    for (const auto& part : parts) part->Leave();
    parts.clear();
    record.reset();
    try {
      SettleFollowUps(catalog, /*must_look=*/true);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next statement tries again.
    }
    throw;
  }
  FinishParts(parts, *record);
}

void CommitInCatalog(std::span<StagedWrite* const> writes, const Environment& environment,
                     const std::function<void()>& also) {
  const Targets targets = ByKind(writes);
  for (AcidChange* change : targets.acid) change->Commit();  // only into the transaction
  // That may be a block's, which commits later.
  if (targets.acid.size() == writes.size() && !also) return;
  const auto rest = [&] {
    if (also) also();
    if (!targets.acid.empty()) environment.transaction.Commit();
  };
  Catalog& catalog = environment.catalog;
  if (targets.outside.empty()) return Transact(targets, catalog, rest);
  YieldingToFolders([&] { AttemptWithOutside(targets, catalog, rest); });
}

}  // namespace

std::vector<std::string> CommitWrites(std::span<StagedWrite* const> writes,
                                      const Environment& environment,
                                      const std::function<void()>& also) {
  const std::vector<StagedWrite*> tables = OneForEachTable(writes);
  if (tables.size() > 1 || also) {
    CommitInCatalog(tables, environment, also);
  } else {
    for (StagedWrite* write : tables) write->Commit();
  }
  std::vector<std::string> warnings;
  warnings.reserve(tables.size());
  for (const StagedWrite* write : tables) warnings.push_back(write->Warning());
  std::erase(warnings, "");
  return warnings;
}

}  // namespace skep
