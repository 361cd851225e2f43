#include "catalog/remote/change.h"

#include <algorithm>
#include <random>
#include <thread>

#include "catalog/partition_names.h"
#include "catalog/remote/constraint_calls.h"
#include "catalog/remote/merge.h"
#include "catalog/remote/transaction_calls.h"
#include "catalog/same_objects.h"
#include "common/batches.h"
#include "common/properties.h"

namespace skep::remote {
namespace {

Table WithoutTimes(Table table) {
  for (const char* key : {"transient_lastDdlTime", "last_modified_time", "last_modified_by"}) {
    table.parameters.erase(key);
  }
  return table;
}

// The metastore follows a parent table through its renames by itself.
bool Has(const std::vector<Constraint>& constraints, const Constraint& wanted) {
  const auto fields = [](const Constraint& one) {
    return std::tie(one.name, one.kind, one.columns, one.expression, one.parent_columns,
                    one.enabled, one.validated, one.rely);
  };
  return std::ranges::count(constraints, fields(wanted), fields) > 0;
}

// Nothing can vouch that a count of an ACID table's rows is still right when it arrives.
template <typename Object>
void WithdrawAccuracy(const Table& table, const Versions<Object>& versions, const WriteStamp* stamp,
                      Object& sent) {
  if (!IsTrue(table.parameters, "transactional")) return;
  if (stamp != nullptr || !versions.before ||
      Lookup(versions.before->parameters, kAccuracy) != Lookup(sent.parameters, kAccuracy)) {
    sent.parameters.erase(kAccuracy);
  }
}

class Sender {
 public:
  Sender(Client& client, const Change& change) : client_(client), change_(change) {}

  void SendAll() {
    for (const auto& [name, database] : change_.databases) {
      if (database.after) PutDatabase(database.before, *database.after);
    }
    for (const auto& [name, database] : change_.databases) {
      if (database.before && !database.after) DropWhole(name);
    }
    for (const Table& table : change_.dropped) {
      if (!Drops(table.database)) Drop(table);
    }
    for (const auto& [name, table] : change_.tables) {
      if (table.after) PutTable(table, *table.after);
    }
    for (const auto& [name, table] : change_.tables) {
      if (table.before && table.after) PutConstraints(*table.before, *table.after);
      if (table.after) DropOldPartitions(table, *table.after);
    }
    for (const auto& [table, write] : change_.seeds) {
      Step([&] { RaiseWriteIds(client_, table, write); });
    }
  }

  bool has_begun() const { return has_begun_; }

 private:
  void Step(const std::function<void()>& call) {
    call();
    has_begun_ = true;
  }

  // `attempt` reads an object, and returns false if another client changed it before it could.
  void Swap(std::string_view what, const std::function<bool()>& attempt) {
    constexpr int kMostAttempts = 200;
    for (int failed = 0; !attempt(); ++failed) {
      if (failed == kMostAttempts) {
        throw Error(ErrorCode::kCatalog, "Other clients keep changing {}", what);
      }
      std::random_device random;
      std::this_thread::sleep_for(std::chrono::milliseconds(random() % (failed + 1)));
    }
    has_begun_ = true;
  }

  std::vector<Partition> RequirePartitions(const Table& table,
                                           std::span<const PartitionValues> values) {
    std::vector<Partition> now = GetPartitions(client_, table, values);
    if (now.size() == values.size()) return now;
    throw Error(ErrorCode::kCatalog, "A partition of {} was dropped while the statement ran",
                table.QualifiedName());
  }

  // Another client may have taken the name since it was found free.
  void Create(ErrorCode taken, std::string_view what, const std::function<void()>& call) {
    try {
      Step(call);
    } catch (const Refusal& refusal) {
      if (refusal.fault() != hms::Fault::kAlreadyExists) throw;
      throw Error(taken, "{} already exists", what);
    }
  }

  // Calls go by name, which another table may have taken since it was read.
  Table RequireStillThere(const Table& read) {
    std::optional<Table> now = GetTable(client_, read.database, read.name);
    if (now && now->create_time == read.create_time &&
        now->storage.location == read.storage.location) {
      return *std::move(now);
    }
    throw Error(ErrorCode::kCatalog, "{} was dropped or moved while the statement ran",
                read.QualifiedName());
  }

  void Drop(const Table& table) {
    RequireStillThere(table);
    Step([&] { DropTable(client_, table); });
  }

  // The metastore also reports a listener that fails after it has stored the table.
  void AddTable(const Table& table) {
    try {
      Create(ErrorCode::kTableExists, "Table " + table.QualifiedName(),
             [&] { CreateTable(client_, table); });
    } catch (const Refusal& refusal) {
      if (refusal.fault() != hms::Fault::kMeta || !GetTable(client_, table.database, table.name))
        throw;
      throw Error(ErrorCode::kCommitUnknown, "The table may have been created. {}", refusal.what());
    }
  }

  void AlterBatch(const TableChange& change, const Table& table, std::span<const Partition> batch,
                  const WriteStamp* stamp) {
    std::map<PartitionValues, Partition> wanted;
    std::vector<PartitionValues> values;
    for (const Partition& partition : batch) {
      if (wanted.insert_or_assign(partition.values, partition).second)
        values.push_back(partition.values);
    }
    Swap("the partitions of " + table.QualifiedName(), [&] {
      const std::vector<Partition> seen = RequirePartitions(table, values);
      std::vector<Partition> merged;
      for (Partition now : seen) {
        const Partition& after = wanted.at(now.values);
        const Versions<Partition>& versions = change.partitions.at(now.values);
        const Partition& before = versions.before ? *versions.before : after;
        // Adding it, or storing its columns' statistics, has just changed this.
        const bool is_own_mark = !versions.before || !NewStatistics(versions).empty();
        if (is_own_mark) {
          now.parameters.erase(kAccuracy);
          if (const auto mark = Lookup(before.parameters, kAccuracy))
            now.parameters[kAccuracy] = *mark;
        }
        Partition& partition = merged.emplace_back(Merged(before, now, after));
        if (stamp != nullptr && !is_own_mark) partition.parameters.erase(kAccuracy);
      }
      return AlterPartitions(client_, table, seen, merged, stamp);
    });
  }

  bool Drops(std::string_view database) const {
    const auto found = change_.databases.find(database);
    return found != change_.databases.end() && !found->second.after;
  }

  // One call takes its tables and functions too, so it must have none that the statement missed.
  void DropWhole(const std::string& database) {
    std::set<std::string> known;
    for (const Table& table : change_.dropped) {
      if (table.database == database) known.insert(RequireStillThere(table).name);
    }
    for (const std::string& name : GetTableNames(client_, database)) {
      if (known.contains(name)) continue;
      throw Error(ErrorCode::kCatalog, "{}.{} was created while the statement ran", database, name);
    }
    Step([&] { DropDatabase(client_, database, !known.empty() || change_.drops_functions); });
  }

  void PutDatabase(const std::optional<Database>& before, const Database& after) {
    if (!before) {
      Create(ErrorCode::kDatabaseExists, "Database " + after.name,
             [&] { CreateDatabase(client_, after); });
    } else if (!Same(*before, after)) {
      Swap("the database " + after.name, [&] {
        std::optional<hms::Database> found = GetDatabase(client_, after.name, /*as_stored=*/true);
        if (!found) {
          throw Error(ErrorCode::kDatabaseNotFound, "Database {} does not exist", after.name);
        }
        const Database now = hms::FromThrift(*std::move(found));
        return AlterDatabase(client_, now, Merged(*before, now, after));
      });
    }
  }

  void PutTable(const TableChange& change, const Table& table) {
    if (!change.before) AddTable(table);
    const auto put = [&](const WriteStamp* stamp) {
      if (change.before) AlterObject(change, *change.before, table, stamp);
      PutPartitions(change, table, stamp);
    };
    if (const auto stamp = change_.stamps.find(table.QualifiedName());
        stamp != change_.stamps.end()) {
      return put(&stamp->second);
    }
    const bool has_statistics = !NewStatistics(change).empty() ||
                                std::ranges::any_of(change.partitions, [](const auto& one) {
                                  return !NewStatistics(one.second).empty();
                                });
    // Hive 4 takes those of an ACID table's columns only from a transaction.
    if (!has_statistics || !IsTrue(table.parameters, "transactional")) return put(nullptr);
    InEmptyWrite(client_, table.QualifiedName(), [&](const WriteStamp& stamp) { put(&stamp); });
  }

  void AlterObject(const TableChange& change, const Table& before, const Table& after,
                   const WriteStamp* stamp) {
    const bool changes_partitions = std::ranges::any_of(
        change.partitions, [](const auto& one) { return !one.second.before != !one.second.after; });
    const MeasuredColumns measured = NewStatistics(change);
    const bool is_written = stamp != nullptr && after.partition_columns.empty();
    if (!is_written && measured.empty() &&
        (changes_partitions ? Same(WithoutTimes(before), WithoutTimes(after))
                            : Same(before, after))) {
      return;
    }
    Table now = RequireStillThere(before);
    Table merged = Merged(before, now, after);
    // The metastore marks these as accurate, and the table's own parameters then have the last
    // word.
    if (!measured.empty()) Step([&] { SetStatistics(client_, before, nullptr, measured, stamp); });
    // Hive 3 fails on new columns for a table that has constraints. PutConstraints adds them again.
    if (!before.constraints.empty() && !Same(now.storage.columns, merged.storage.columns) &&
        client_.Generation() < 4) {
      for (const Constraint& constraint : before.constraints) {
        Step([&] { DropConstraint(client_, before, constraint.name); });
      }
    }
    bool is_fresh = true;
    Swap(before.QualifiedName(), [&] {
      if (!std::exchange(is_fresh, false)) {
        now = RequireStillThere(before);
        merged = Merged(before, now, after);
      }
      WithdrawAccuracy<Table>(merged, change, stamp, merged);
      return AlterTable(client_, now, merged, stamp);
    });
  }

  // One that takes the place of another at the same location is that one, renamed. The metastore
  // must hear so, as it files a partition's aborted transactions under its name.
  static const PartitionValues* FormerName(const TableChange& change, const Partition& added) {
    if (change.partitions.size() != 2) return nullptr;
    for (const auto& [values, old] : change.partitions) {
      if (old.before && !old.after && old.before->storage.location == added.storage.location) {
        return &values;
      }
    }
    return nullptr;
  }

  void Rename(const Table& table, const PartitionValues& former, const Versions<Partition>& old,
              const Partition& renamed) {
    Swap("a partition of " + table.QualifiedName(), [&] {
      const Partition now = RequirePartitions(table, {&former, 1})[0];
      return RenamePartition(client_, table, now, Merged(old.before.value_or(now), now, renamed));
    });
  }

  void PutPartitions(const TableChange& change, const Table& table, const WriteStamp* stamp) {
    std::vector<Partition> added;
    std::vector<Partition> altered;
    std::vector<std::pair<const Partition*, MeasuredColumns>> measured;
    for (const auto& [values, versions] : change.partitions) {
      if (!versions.after) continue;
      Partition partition = *versions.after;
      WithdrawAccuracy(table, versions, stamp, partition);
      MeasuredColumns columns = NewStatistics(versions);
      const bool is_measured = !columns.empty();
      if (is_measured) measured.emplace_back(&*versions.after, std::move(columns));
      if (!versions.before) {
        if (const PartitionValues* former = FormerName(change, partition)) {
          Rename(table, *former, change.partitions.at(*former), partition);
          renamed_ = former;
          return;
        }
        added.push_back(partition);
      }
      if (is_measured ||
          (versions.before && (stamp != nullptr || !Same(*versions.before, partition)))) {
        altered.push_back(std::move(partition));
      }
    }
    for (const auto batch : Batches(added, client_.batch())) AddBatch(table, batch, altered);
    for (const auto& [partition, columns] : measured) {
      Step([&] { SetStatistics(client_, table, partition, columns, stamp); });
    }
    for (const auto batch : Batches(altered, client_.batch())) {
      AlterBatch(change, table, batch, stamp);
    }
  }

  // One that another writer has just added now has the rows of both, which nobody has counted.
  void AddBatch(const Table& table, std::span<const Partition> batch,
                std::vector<Partition>& altered) {
    std::set<PartitionValues> added;
    try {
      added = AddPartitions(client_, table, batch);
    } catch (const Refusal&) {
      // Two that add one partition at once break a constraint of the metastore's database.
      std::vector<PartitionValues> values;
      for (const Partition& partition : batch) values.push_back(partition.values);
      if (GetPartitions(client_, table, values).empty()) throw;
      has_begun_ = true;
      added = AddPartitions(client_, table, batch);
    }
    has_begun_ |= !added.empty();
    for (const Partition& own : batch) {
      if (added.contains(own.values)) continue;
      std::vector<Partition> others = GetPartitions(client_, table, {&own.values, 1});
      if (others.empty() || others[0].storage.location != own.storage.location) {
        throw Error(ErrorCode::kCatalog, "The partition {} of {} was added elsewhere meanwhile",
                    PartitionName(table.partition_columns, own.values), table.QualifiedName());
      }
      others[0].parameters.erase(kAccuracy);
      altered.push_back(std::move(others[0]));
    }
  }

  void DropOldPartitions(const TableChange& change, const Table& table) {
    std::vector<PartitionValues> dropped;
    for (const auto& [values, versions] : change.partitions) {
      if (versions.before && !versions.after && &values != renamed_) dropped.push_back(values);
    }
    for (const auto batch : Batches(dropped, client_.batch())) {
      Step([&] { DropPartitions(client_, table, batch); });
    }
  }

  // By what the metastore has now, as it drops a table's constraints when its columns change.
  void PutConstraints(const Table& before, const Table& after) {
    if (!TouchesConstraints(before, after)) return;
    const std::vector<Constraint> now = GetConstraints(client_, after);
    for (const Constraint& constraint : now) {
      if (Has(after.constraints, constraint) ||
          std::ranges::count(before.constraints, constraint.name, &Constraint::name) == 0) {
        continue;
      }
      Step([&] { DropConstraint(client_, after, constraint.name); });
    }
    for (const Constraint& constraint : after.constraints) {
      if (!Has(now, constraint)) Step([&] { AddConstraint(client_, after, constraint); });
    }
  }

  Client& client_;
  const Change& change_;
  const PartitionValues* renamed_ = nullptr;
  bool has_begun_ = false;
};

// Takes out what is to be sent before the commit.
Change TakePreparations(Change& change) {
  if (change.transaction == 0) return std::exchange(change, {});
  Change preparations{.stamps = change.stamps};
  for (const auto& [table, stamp] : change.stamps) {
    preparations.tables.insert(change.tables.extract({DatabaseOf(table), NameOf(table)}));
  }
  return preparations;
}

}  // namespace

bool TouchesConstraints(const Table& before, const Table& after) {
  const auto was_there = [&](const Constraint& one) { return Has(before.constraints, one); };
  return before.constraints.size() != after.constraints.size() ||
         !std::ranges::all_of(after.constraints, was_there) ||
         (!after.constraints.empty() && !Same(before.storage, after.storage));
}

bool IsLostConnection(const Error& error) {
  return error.code() == ErrorCode::kConnection || error.code() == ErrorCode::kCommitUnknown;
}

void Send(Client& client, Change change) {
  const std::function<void()> commit = std::exchange(change.commit, nullptr);
  if (commit) {
    try {
      Sender(client, TakePreparations(change)).SendAll();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCommitUnknown) throw;
      throw Error(ErrorCode::kConnection,
                  "The transaction did not commit, as the metastore's answer "
                  "to a change of the table's statistics was lost");
    }
    commit();
  }
  Sender sender(client, change);
  try {
    sender.SendAll();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCommitUnknown || (!commit && !sender.has_begun())) throw;
    if (IsLostConnection(error)) {
      throw Error(ErrorCode::kCommitUnknown, "The next statement will finish or undo this one. {}",
                  error.what());
    }
    throw PartlyRefused(ErrorCode::kCommitUnknown, "Only a part of the change was made. {}",
                        error.what());
  }
}

}  // namespace skep::remote
