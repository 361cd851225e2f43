#include "catalog/remote/progress.h"

#include <algorithm>
#include <ranges>

#include "catalog/remote/constraint_calls.h"
#include "catalog/remote/merge.h"
#include "catalog/remote/transaction_calls.h"
#include "catalog/same_objects.h"
#include "common/properties.h"
#include "fs/file_steps.h"

namespace skep::remote {
namespace {

template <typename Object>
Object Bare(Object object) {
  std::erase_if(object.parameters, [](const auto& one) { return IsStatisticOrTime(one.first); });
  object.statistics.clear();
  return object;
}

template <typename Object>
bool Differ(const Versions<Object>& versions) {
  if (!versions.before || !versions.after) return versions.before || versions.after;
  return !Same(Bare(*versions.before), Bare(*versions.after));
}

bool TouchesConstraints(const TableChange& change) {
  return change.before && change.after && remote::TouchesConstraints(*change.before, *change.after);
}

// Whether it stores a count of rows, or statistics of columns.
template <typename Object>
bool Measures(const Versions<Object>& versions) {
  if (!versions.before || !versions.after) return false;
  const auto rows = Lookup(versions.after->parameters, "numRows");
  return (rows && rows != Lookup(versions.before->parameters, "numRows")) ||
         !NewStatistics(versions).empty();
}

// As ANALYZE does, and nothing else.
bool OnlyMeasures(const Change& change) {
  return change.marks.empty() && change.transaction == 0 &&
         std::ranges::none_of(change.tables, [](const auto& table) {
           return Differ(table.second) || TouchesConstraints(table.second) ||
                  std::ranges::any_of(table.second.partitions,
                                      [](const auto& one) { return Differ(one.second); });
         });
}

// Nullopt if the object has changed since. Its files may have, so nothing vouches for the result.
template <typename Object>
std::optional<Versions<Object>> Remeasured(const Versions<Object>& versions,
                                           const std::optional<Object>& now) {
  if (!now || !versions.before || !versions.after) return std::nullopt;
  const auto unmarked = [](Object object) {
    object.parameters.erase(kAccuracy);
    return object;
  };
  if (!Same(unmarked(*now), unmarked(*versions.before))) return std::nullopt;
  return Versions<Object>{now, unmarked(*versions.after)};
}

// A metastore may spell the rest in its own way.
bool Resembles(const Storage& left, const Storage& right) {
  return left.location == right.location && left.input_format == right.input_format &&
         left.serde == right.serde &&
         std::ranges::equal(left.columns, right.columns, {}, &Field::name, &Field::name);
}

// Whether `now` is as `version` wherever that differs from `other`, apart from their storage.
template <typename Object>
bool Shows(const Object& now, Object version, Object other) {
  version.storage = other.storage = now.storage;
  return Same(Merged(Bare(std::move(other)), Bare(now), Bare(std::move(version))), Bare(now));
}

enum class State : uint8_t { kPending, kMade, kOvertaken };

template <typename Object>
State StateOf(const Versions<Object>& versions, const std::optional<Object>& now) {
  const auto& [before, after] = versions;
  if (!now) {
    if (!after) return State::kMade;
    return before ? State::kOvertaken : State::kPending;
  }
  if (!after) return before && Same(*before, *now) ? State::kPending : State::kOvertaken;
  if (!before) {
    return now->storage.location == after->storage.location ? State::kMade : State::kOvertaken;
  }
  const bool keeps_storage = Same(before->storage, after->storage);
  const bool has_old_storage = Same(now->storage, before->storage);
  if ((keeps_storage || has_old_storage) && Shows(*now, *before, *after)) return State::kPending;
  const bool has_new_storage = !has_old_storage && Resembles(now->storage, after->storage);
  return (keeps_storage || has_new_storage) && Shows(*now, *after, *before) ? State::kMade
                                                                            : State::kOvertaken;
}

// From the object as it is now. Its statistics may have been true once.
template <typename Object>
Versions<Object> Anew(const Versions<Object>& versions, const std::optional<Object>& now) {
  if (!versions.after) return {now, std::nullopt};
  if (!versions.before || !now) return {now, Bare(*versions.after)};
  Object after = Merged(Bare(*versions.before), *now, Bare(*versions.after));
  after.parameters.erase(kAccuracy);
  return {now, std::move(after)};
}

// Compares the tables and partitions of a change with the metastore's.
class Survey {
 public:
  Survey(Client& client, const Change& change) : client_(client), measures_(OnlyMeasures(change)) {
    for (const auto& [name, table] : change.tables) {
      if (table.after) AddTable(table, *table.after);
    }
  }

  bool found_a_part() const { return found_a_part_; }
  Change TakeRest() { return std::move(rest_); }

 private:
  void AddTable(const TableChange& change, const Table& after) {
    const std::optional<Table> now = GetTable(client_, after.database, after.name);
    // A table is created or renamed in the first call, so one that is missing has been dropped.
    if (!now || (change.before && change.before->create_time != now->create_time)) return;
    Versions<Table> left{now, now};
    if (Differ(change)) {
      const State state = StateOf<Table>(change, now);
      if (state == State::kOvertaken && !change.before) return;
      found_a_part_ |= state == State::kMade;
      if (state == State::kPending) left = Anew<Table>(change, now);
    } else if (Measures(change) && measures_) {
      left = Remeasured<Table>(change, now).value_or(left);
    }
    Table from = left.before.value_or(*now);
    Table to = left.after.value_or(*now);
    to.constraints.clear();
    if (change.before && TouchesConstraints(change)) {
      from.constraints = OwnConstraints(*change.before, after);
      to.constraints = after.constraints;
    }
    TableChange& entry = rest_.tables[{after.database, after.name}];
    entry.before = std::move(from);
    entry.after = std::move(to);
    AddPartitions(change, *now, entry);
  }

  // Those that the metastore has, other than the ones that others have added since.
  std::vector<Constraint> OwnConstraints(const Table& before, const Table& after) {
    std::vector<Constraint> own = GetConstraints(client_, after);
    const auto has = [](const Table& table, const Constraint& one) {
      return std::ranges::count(table.constraints, one.name, &Constraint::name) > 0;
    };
    std::erase_if(own,
                  [&](const Constraint& one) { return !has(before, one) && !has(after, one); });
    found_a_part_ |= own.size() != before.constraints.size() ||
                     !std::ranges::all_of(own, [&](auto& one) { return has(before, one); });
    return own;
  }

  void AddPartitions(const TableChange& change, const Table& table, TableChange& entry) {
    const auto values = std::views::keys(change.partitions);
    std::map<PartitionValues, std::optional<Partition>> now;
    for (const Partition& partition :
         GetPartitions(client_, table, std::vector(values.begin(), values.end()))) {
      now[partition.values] = partition;
    }
    for (const auto& [key, versions] : change.partitions) {
      if (!Differ(versions)) {
        if (auto left = Remeasured(versions, now[key])) entry.partitions[key] = *std::move(left);
        continue;
      }
      const State state = StateOf(versions, now[key]);
      found_a_part_ |= state == State::kMade;
      if (state == State::kPending) entry.partitions[key] = Anew(versions, now[key]);
    }
  }

  Client& client_;
  bool measures_;
  bool found_a_part_ = false;
  Change rest_;
};

bool IsGone(Client& client, const Table& table) {
  const std::optional<Table> now = GetTable(client, table.database, table.name);
  return !now || now->create_time != table.create_time;
}

// A metastore forgets an abort only once its folders have gone, but a commit at any time.
bool HasOwnFolder(const WriteStamp& stamp) {
  const std::string base = fmt::format("base_{:07}", stamp.write);
  const std::string delta = fmt::format("delta_{0:07}_{0:07}_", stamp.write);
  return !stamp.folder.empty() &&
         std::ranges::any_of(ListIfPresent(stamp.folder), [&](const FileStatus& entry) {
           const std::string_view name = BaseName(entry.path);
           return name == base || (name.find(delta) != std::string_view::npos &&
                                   name.find("_v") == std::string_view::npos);
         });
}

bool IsThere(const std::pair<const std::string, int64_t>& witness) {
  const std::optional<FileStatus> now = FileSystem::For(witness.first).Stat(witness.first);
  return now && now->size == witness.second;
}

}  // namespace

Change Essentials(const Change& change) {
  Change kept{.dropped = change.dropped,
              .seeds = change.seeds,
              .transaction = change.transaction,
              .stamps = change.stamps,
              .marks = change.marks,
              .witnesses = change.witnesses};
  for (const auto& [name, database] : change.databases) {
    if (!database.before || database.after) continue;
    kept.databases[name] = database;
    std::erase_if(kept.dropped, [&](const Table& table) { return table.database == name; });
  }
  const bool measures = OnlyMeasures(change);
  const auto counts = [&](const auto& one) { return Differ(one) || (measures && Measures(one)); };
  for (const auto& [name, table] : change.tables) {
    if (!table.after) continue;
    TableChange entry{{table.before, table.after}};
    const auto stamp = kept.stamps.find(table.after->QualifiedName());
    const auto note_folder = [&](const Storage& storage) {
      if (stamp != kept.stamps.end()) stamp->second.folder = storage.location;
    };
    note_folder(table.after->storage);
    for (const auto& [values, partition] : table.partitions) {
      if (partition.after) note_folder(partition.after->storage);
      if (counts(partition)) entry.partitions[values] = partition;
    }
    if (counts(entry) || TouchesConstraints(entry) || !entry.partitions.empty()) {
      kept.tables[name] = std::move(entry);
    }
  }
  return kept;
}

bool TakesSeveralCalls(const Change& change) {
  size_t parts = change.databases.size() + change.dropped.size() + change.seeds.size() +
                 (change.transaction != 0 ? 1 : 0);
  for (const auto& [name, table] : change.tables) {
    const auto measures_columns = [](const auto& one) {
      return !NewStatistics(one.second).empty();
    };
    if (TouchesConstraints(table) || !NewStatistics(table).empty() ||
        std::ranges::any_of(table.partitions, measures_columns)) {
      return true;
    }
    parts += table.partitions.size() + (Differ(table) ? 1 : 0);
  }
  return parts > 1;
}

Verdict Judge(Client& client, const Change& change) {
  if (change.transaction != 0) {
    const std::optional<bool> has_committed = EndedInCommit(client, change.transaction);
    if (has_committed) return *has_committed ? Verdict::kStands : Verdict::kFalls;
    const bool has_folder = std::ranges::any_of(std::views::values(change.stamps), HasOwnFolder);
    return has_folder ? Verdict::kStands : Verdict::kForgotten;
  }
  if (!std::ranges::all_of(change.witnesses, IsThere)) return Verdict::kFalls;
  bool is_seen = false;
  if (!change.databases.empty()) {
    is_seen = !GetDatabase(client, change.databases.begin()->first, /*as_stored=*/true);
  } else if (!change.dropped.empty()) {
    is_seen = IsGone(client, change.dropped.front());
  } else {
    is_seen =
        change.tables.empty() || OnlyMeasures(change) || Survey(client, change).found_a_part();
  }
  return is_seen ? Verdict::kStands : Verdict::kUnseen;
}

void Finish(Client& client, const Change& change) {
  Change rest = Survey(client, change).TakeRest();
  rest.seeds = change.seeds;
  Send(client, std::move(rest));
}

void TakeBack(Client& client, const Change& change) {
  Change inverse;
  for (const auto& [name, table] : change.tables) {
    if (!table.after || !change.stamps.contains(table.after->QualifiedName())) continue;
    TableChange& entry = inverse.tables[name] = {{table.after, table.before}};
    for (const auto& [values, partition] : table.partitions) {
      if (partition.before) entry.partitions[values] = {partition.after, partition.before};
    }
  }
  Finish(client, inverse);
}

}  // namespace skep::remote
