#include "catalog/remote/change_record.h"

#include "catalog/record.h"
#include "types/number_text.h"

// A record is a list of entries, each a list of fields of which the first says its kind. A
// partition follows its table.
namespace skep::remote {
namespace {

using Fields = std::vector<std::string>;

std::string Join(const Fields& fields) { return EncodeRecord(fields); }

void Require(bool holds) {
  if (!holds) throw Error(ErrorCode::kCatalog, "A record of a change is damaged");
}

Fields Split(std::string_view text, size_t least) {
  Fields fields;
  DecodeRecord(text, fields);
  Require(fields.size() >= least);
  return fields;
}

int64_t NumberOf(std::string_view text) {
  const std::optional<int64_t> number = ParseInteger(text);
  Require(number.has_value());
  return number.value_or(0);
}

// An object that is not there is empty.
std::string Encode(const std::optional<Table>& table) {
  if (!table) return {};
  return Join({table->database, table->name, table->storage.location, EncodeRecord(*table)});
}

std::string Encode(const std::optional<Partition>& partition) {
  if (!partition) return {};
  return Join(
      {partition->storage.location, EncodeRecord(partition->storage), EncodeRecord(*partition)});
}

Table DecodeTable(std::string_view text) {
  const Fields fields = Split(text, 4);
  Table table{.database = fields[0], .name = fields[1]};
  DecodeRecord(fields[3], table);
  table.storage.location = fields[2];
  return table;
}

std::optional<Partition> DecodePartition(std::string_view text, const PartitionValues& values) {
  if (text.empty()) return std::nullopt;
  const Fields fields = Split(text, 3);
  Partition partition{.values = values, .storage = {.location = fields[0]}};
  DecodeRecord(fields[1], partition.storage);
  DecodeRecord(fields[2], partition);
  return partition;
}

}  // namespace

std::string EncodeChange(const Change& change) {
  Fields entries;
  const auto add = [&](const Fields& fields) { entries.push_back(Join(fields)); };
  add({"transaction", std::to_string(change.transaction)});
  for (const std::string& mark : change.marks) add({"mark", mark});
  for (const auto& [path, size] : change.witnesses) add({"witness", path, std::to_string(size)});
  for (const auto& [table, stamp] : change.stamps) {
    add({"written", table, std::to_string(stamp.write), stamp.folder});
  }
  for (const auto& [table, write] : change.seeds) add({"seed", table, std::to_string(write)});
  for (const auto& [name, database] : change.databases) add({"drop database", name});
  for (const Table& table : change.dropped) add({"drop table", Encode(table)});
  for (const auto& [name, table] : change.tables) {
    add({"table", Encode(table.after), Encode(table.before)});
    for (const auto& [values, partition] : table.partitions) {
      add({"partition", Join(values), Encode(partition.before), Encode(partition.after)});
    }
  }
  return Join(entries);
}

Change DecodeChange(std::string_view text) {
  Change change;
  TableChange* table = nullptr;
  for (const std::string& entry : Split(text, 1)) {
    const Fields fields = Split(entry, 2);
    const auto is = [&](std::string_view kind, size_t size) {
      return fields[0] == kind && fields.size() == size;
    };
    if (is("transaction", 2)) {
      change.transaction = NumberOf(fields[1]);
    } else if (is("mark", 2)) {
      change.marks.push_back(fields[1]);
    } else if (is("witness", 3)) {
      change.witnesses[fields[1]] = NumberOf(fields[2]);
    } else if (is("written", 4)) {
      change.stamps[fields[1]] = {.write = NumberOf(fields[2]), .folder = fields[3]};
    } else if (is("seed", 3)) {
      change.seeds[fields[1]] = NumberOf(fields[2]);
    } else if (is("drop database", 2)) {
      change.databases[fields[1]].before = Database{.name = fields[1]};
    } else if (is("drop table", 2)) {
      change.dropped.push_back(DecodeTable(fields[1]));
    } else if (is("table", 3)) {
      const Table after = DecodeTable(fields[1]);
      table = &change.tables[{after.database, after.name}];
      table->after = after;
      if (!fields[2].empty()) table->before = DecodeTable(fields[2]);
    } else if (is("partition", 4) && table != nullptr) {
      const PartitionValues values = Split(fields[1], 1);
      table->partitions[values] = {DecodePartition(fields[2], values),
                                   DecodePartition(fields[3], values)};
    } else {
      Require(false);
    }
  }
  return change;
}

}  // namespace skep::remote
