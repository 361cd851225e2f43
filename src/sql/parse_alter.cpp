// ALTER.
#include "sql/grammar.h"

namespace skep::sql {
namespace {

std::string ReadOwner(Cursor& in) {
  if (!in.AcceptAny({"USER", "ROLE", "GROUP"})) in.Fail("USER, ROLE or GROUP");
  std::string spelling = in.Peek().text;
  in.Name();
  return spelling;
}

std::vector<std::string> ReadKeyList(Cursor& in) {
  return in.ListInParentheses([](Cursor& item) { return item.String(); });
}

bool AcceptCascade(Cursor& in) { return !in.Accept("RESTRICT") && in.Accept("CASCADE"); }

AlterDatabase ReadDatabase(Cursor& in) {
  AlterDatabase alter{.name = in.Name()};
  in.Expect("SET");
  if (in.Accept("DBPROPERTIES")) {
    alter.properties = ReadProperties(in);
  } else if (in.Accept("OWNER")) {
    alter.owner = ReadOwner(in);
  } else if (in.Accept("LOCATION")) {
    alter.location = in.String();
  } else if (in.Accept("MANAGEDLOCATION")) {
    alter.managed_location = in.String();
  } else {
    in.Fail("DBPROPERTIES, OWNER, LOCATION or MANAGEDLOCATION");
  }
  return alter;
}

AlterMaterializedView ReadMaterializedView(Cursor& in) {
  using Action = AlterMaterializedView::Action;
  AlterMaterializedView alter{.name = ReadTableName(in)};
  if (in.Accept("ENABLE REWRITE")) {
    alter.action = Action::kEnableRewrite;
  } else if (in.Accept("DISABLE REWRITE")) {
    alter.action = Action::kDisableRewrite;
  } else {
    in.Expect("REBUILD");
  }
  return alter;
}

alter::Action ReadSet(Cursor& in) {
  if (in.Accept("TBLPROPERTIES")) return alter::SetProperties{.properties = ReadProperties(in)};
  if (in.Accept("SERDEPROPERTIES")) return alter::SetSerde{.properties = ReadProperties(in)};
  if (in.Accept("SERDE")) {
    alter::SetSerde set{.serde = in.String()};
    if (in.Accept("WITH SERDEPROPERTIES")) set.properties = ReadProperties(in);
    return set;
  }
  if (in.Accept("FILEFORMAT")) return alter::SetFileFormat{ReadFileFormat(in)};
  if (in.Accept("LOCATION")) return alter::SetLocation{in.String()};
  if (in.Accept("OWNER")) return alter::SetOwner{ReadOwner(in)};
  if (in.AtAny({"SKEWED LOCATION", "PARTITION SPEC"})) {
    in.Refuse(fmt::format("ALTER TABLE SET {} {}", in.Peek().key, in.Peek(1).key));
  }
  in.Fail("TBLPROPERTIES, SERDE, SERDEPROPERTIES, FILEFORMAT, LOCATION or OWNER");
}

alter::Action ReadAdd(Cursor& in) {
  if (in.Accept("COLUMNS")) {
    return alter::AddColumns{.columns = ReadColumns(in), .cascade = AcceptCascade(in)};
  }
  if (in.At("CONSTRAINT")) return alter::AddConstraint{ReadTableConstraint(in)};
  alter::AddPartitions add{.if_not_exists = in.Accept("IF NOT EXISTS")};
  if (!in.Accept("PARTITION")) in.Fail("COLUMNS, CONSTRAINT or PARTITION");
  do {
    add.partitions.push_back({ReadPartitionValues(in), AcceptStringAfter(in, "LOCATION")});
  } while (in.Accept("PARTITION"));
  return add;
}

alter::Action ReadDropAction(Cursor& in) {
  if (in.Accept("CONSTRAINT")) return alter::DropConstraint{in.Name()};
  if (in.Accept("COLUMN")) {
    const bool if_exists = in.Accept("IF EXISTS");
    return alter::DropColumn{in.Name(), if_exists, AcceptCascade(in)};
  }
  alter::DropPartitions drop{.if_exists = in.Accept("IF EXISTS")};
  drop.specs = in.List([](Cursor& item) {
    item.Expect("PARTITION");
    return ReadPartitionValues(item, /*comparisons=*/true);
  });
  drop.purge = in.Accept("PURGE");
  return drop;
}

alter::Action ReadChange(Cursor& in) {
  in.Accept("COLUMN");
  alter::ChangeColumn change{.old_name = in.Name()};
  change.column = ReadColumn(in, &change.constraints, &change.has_comment);
  change.first = in.Accept("FIRST");
  if (!change.first && in.Accept("AFTER")) change.after = in.Name();
  change.cascade = AcceptCascade(in);
  return change;
}

alter::Action ReadUpdate(Cursor& in) {
  if (in.Accept("COLUMNS")) return alter::UpdateColumns{AcceptCascade(in)};
  in.Expect("STATISTICS");
  if (in.Accept("SET")) {
    return alter::SetProperties{.properties = ReadProperties(in), .statistics = true};
  }
  in.Expect("FOR");
  in.Accept("COLUMN");
  alter::SetColumnStatistics set{.column = in.Name()};
  in.Expect("SET");
  set.properties = ReadProperties(in);
  AcceptComment(in);
  return set;
}

std::optional<alter::Action> AcceptLayoutAction(Cursor& in) {
  if (in.Accept("CLUSTERED BY")) return alter::SetBuckets{ReadBuckets(in)};
  if (in.At("INTO")) return alter::SetBuckets{{.buckets = ReadBucketCount(in)}};
  if (in.Accept("NOT CLUSTERED")) return alter::SetBuckets{};
  if (in.Accept("NOT SORTED")) return alter::NotSorted{};
  if (in.Accept("SKEWED BY")) return alter::SetSkew{ReadSkew(in)};
  if (in.Accept("NOT SKEWED")) return alter::SetSkew{};
  if (in.Accept("NOT STORED AS DIRECTORIES")) return alter::NotStoredAsDirectories{};
  if (in.Accept("CONCATENATE")) return alter::Concatenate{};
  return std::nullopt;
}

alter::Action ReadAction(Cursor& in, PartitionSpec& partition) {
  if (in.Accept("RENAME TO")) {
    if (partition.empty()) return alter::Rename{ReadTableName(in)};
    in.Expect("PARTITION");
    return alter::RenamePartition{ReadPartitionValues(in)};
  }
  if (in.Accept("SET")) return ReadSet(in);
  if (in.Accept("UNSET SERDEPROPERTIES")) return alter::UnsetSerdeProperties{ReadKeyList(in)};
  if (in.Accept("UNSET TBLPROPERTIES")) {
    const bool if_exists = in.Accept("IF EXISTS");
    return alter::UnsetProperties{.keys = ReadKeyList(in), .if_exists = if_exists};
  }
  if (in.Accept("ADD")) return ReadAdd(in);
  if (in.Accept("DROP")) return ReadDropAction(in);
  if (in.Accept("CHANGE")) return ReadChange(in);
  if (in.Accept("UPDATE")) return ReadUpdate(in);
  if (in.Accept("REPLACE COLUMNS")) {
    return alter::AddColumns{
        .columns = ReadColumns(in), .replace = true, .cascade = AcceptCascade(in)};
  }
  if (in.Accept("PARTITION COLUMN")) {
    in.Expect("(");
    alter::ChangePartitionColumn change{ReadColumn(in)};
    in.Expect(")");
    return change;
  }
  if (in.Accept("EXCHANGE PARTITION")) {
    alter::ExchangePartition exchange{.spec = ReadPartitionValues(in)};
    in.Expect("WITH TABLE");
    exchange.source = ReadTableName(in);
    return exchange;
  }
  if (in.Accept("TOUCH")) {
    if (partition.empty()) partition = AcceptPartition(in);
    return alter::Touch{};
  }
  if (auto action = AcceptLayoutAction(in)) return *std::move(action);
  if (in.AtAny({"ARCHIVE", "UNARCHIVE", "EXECUTE", "CONVERT", "CREATE"})) {
    in.Refuse("ALTER TABLE " + in.Peek().key);
  }
  in.Fail("what to alter, such as RENAME TO, SET, ADD, CHANGE or DROP,");
}

}  // namespace

Statement ReadAlter(Cursor& in) {
  if (in.AcceptAny({"DATABASE", "SCHEMA"})) return {.node = ReadDatabase(in)};
  if (in.Accept("MATERIALIZED VIEW")) return {.node = ReadMaterializedView(in)};
  if (in.AtAny({"INDEX", "CONNECTOR", "CATALOG", "RESOURCE", "SCHEDULED", "TRIGGER", "POOL"})) {
    in.Refuse("ALTER " + in.Peek().key);
  }
  AlterTable alter;
  if (in.Accept("VIEW")) {
    alter.kind = ObjectKind::kView;
  } else if (!in.Accept("TABLE")) {
    in.Fail("TABLE, VIEW, MATERIALIZED VIEW or DATABASE");
  }
  alter.name = ReadTableName(in);
  if (alter.kind == ObjectKind::kView && (in.Accept("AS") || in.AtAny({"SELECT", "WITH"}))) {
    const SourcePosition start = in.position();
    return {.node = CreateView{.mode = CreateView::Mode::kAlter,
                               .name = alter.name,
                               .query = ReadQuery(in),
                               .text = in.TextSince(start)}};
  }
  if (in.Accept("RECOVER PARTITIONS")) {
    return {.node = RepairTable{.name = alter.name, .repair = true}};
  }
  if (in.At("PARTITION (")) alter.partition = AcceptPartition(in);
  if (in.Accept("COMPACT")) return {.node = ReadCompact(in, alter.name, alter.partition)};
  alter.action = ReadAction(in, alter.partition);
  return {.node = std::move(alter)};
}

}  // namespace skep::sql
