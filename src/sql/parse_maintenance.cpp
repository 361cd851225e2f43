// The statements that look after ACID and Delta tables.
#include "common/strings.h"
#include "sql/grammar.h"

namespace skep::sql {
namespace {

std::optional<Identifier> AcceptDatabase(Cursor& in) {
  if (!in.AcceptAny({"DATABASE", "SCHEMA"})) return std::nullopt;
  return in.Name();
}

std::optional<int64_t> AcceptLimit(Cursor& in) {
  if (!in.Accept("LIMIT")) return std::nullopt;
  return in.Integer();
}

ShowLocks ReadShowLocks(Cursor& in) {
  ShowLocks show{.database = AcceptDatabase(in)};
  if (!show.database && in.AtName() && !in.At("EXTENDED")) {
    show.table = ReadTableName(in);
    show.partition = AcceptPartition(in);
  }
  in.Accept("EXTENDED");
  return show;
}

ShowCompactions ReadShowCompactions(Cursor& in) {
  ShowCompactions show{.database = AcceptDatabase(in)};
  if (in.Accept("COMPACTIONID =")) {
    show.id = in.Integer();
  } else if (!show.database && in.AtName() && in.Peek(1).kind != TokenKind::kString &&
             in.Peek(1).kind != TokenKind::kNumber) {
    show.table = ReadTableName(in);
    show.partition = AcceptPartition(in);
  }
  if (in.At("POOL")) in.Refuse("compaction pools");
  show.type = AcceptStringAfter(in, "TYPE");
  show.status = AcceptStringAfter(in, "STATUS");
  if (in.At("ORDER BY")) in.Refuse("SHOW COMPACTIONS with ORDER BY");
  show.limit = AcceptLimit(in);
  return show;
}

AbortTransactions ReadAbort(Cursor& in) {
  if (in.At("COMPACTIONS")) in.Refuse("ABORT COMPACTIONS");
  in.Expect("TRANSACTIONS");
  AbortTransactions abort;
  do {
    abort.ids.push_back(in.Integer());
  } while (in.Accept(",") || in.Peek().kind == TokenKind::kNumber);
  return abort;
}

TableName ReadDeltaTable(Cursor& in) {
  if (!in.AtString()) return ReadTableName(in);
  TableName table{.position = in.position(), .database = "delta", .path = in.String()};
  table.name = ToLower(table.path);
  return table;
}

Optimize ReadOptimize(Cursor& in) {
  in.Accept("TABLE");
  Optimize optimize{.table = ReadDeltaTable(in)};
  if (in.Accept("WHERE")) optimize.where = ReadExpression(in);
  if (in.Accept("ZORDER BY")) optimize.zorder_by = in.At("(") ? ReadNames(in) : in.List(ReadName);
  return optimize;
}

Vacuum ReadVacuum(Cursor& in) {
  Vacuum vacuum{.table = ReadDeltaTable(in)};
  if (in.Accept("RETAIN")) {
    if (in.Peek().kind != TokenKind::kNumber) in.Fail("a number of hours");
    const Token& hours = in.Next();
    vacuum.retain_hours = MakeLiteral(hours.position, LiteralKind::kDouble, hours.text);
    in.Expect("HOURS");
  }
  vacuum.dry_run = in.Accept("DRY RUN");
  return vacuum;
}

Restore ReadRestore(Cursor& in) {
  in.Accept("TABLE");
  Restore restore{.table = {.name = ReadDeltaTable(in)}};
  in.Accept("TO");
  AcceptTimeTravel(in, restore.table);
  if (!restore.table.version_as_of && !restore.table.timestamp_as_of) {
    in.Fail("VERSION AS OF or TIMESTAMP AS OF");
  }
  return restore;
}

// A table can be called `history` or `detail`, and DESCRIBE history alone means that one.
bool AcceptDescribe(Cursor& in, std::string_view what) {
  if (!in.AtAny({"DESCRIBE", "DESC"}) || !in.At(what, 1) ||
      (!in.AtName(2) && in.Peek(2).kind != TokenKind::kString)) {
    return false;
  }
  in.Next();
  in.Next();
  return true;
}

}  // namespace

std::optional<Statement> AcceptMaintenance(Cursor& in) {
  if (in.Accept("SHOW TRANSACTIONS")) return Statement{.node = ShowTransactions{}};
  if (in.Accept("SHOW LOCKS")) return Statement{.node = ReadShowLocks(in)};
  if (in.Accept("SHOW COMPACTIONS")) return Statement{.node = ReadShowCompactions(in)};
  if (in.Accept("ABORT")) return Statement{.node = ReadAbort(in)};
  if (in.Accept("OPTIMIZE")) return Statement{.node = ReadOptimize(in)};
  if (in.Accept("VACUUM")) return Statement{.node = ReadVacuum(in)};
  if (in.Accept("RESTORE")) return Statement{.node = ReadRestore(in)};
  if (AcceptDescribe(in, "HISTORY")) {
    return Statement{.node = DescribeHistory{ReadDeltaTable(in), AcceptLimit(in)}};
  }
  if (AcceptDescribe(in, "DETAIL")) return Statement{.node = DescribeDetail{ReadDeltaTable(in)}};
  return std::nullopt;
}

Compact ReadCompact(Cursor& in, TableName table, PartitionSpec partition) {
  Compact compact{
      .table = std::move(table), .partition = std::move(partition), .type = ToLower(in.String())};
  if (in.AtAny({"CLUSTERED", "ORDER BY"})) in.Refuse("rebalancing compaction");
  compact.wait = in.Accept("AND WAIT");
  if (in.At("POOL")) in.Refuse("compaction pools");
  if (in.Accept("WITH OVERWRITE TBLPROPERTIES")) compact.properties = ReadProperties(in);
  return compact;
}

}  // namespace skep::sql
