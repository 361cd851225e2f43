// CREATE and DROP.
#include "sql/grammar.h"

namespace skep::sql {
namespace {

[[noreturn]] void FailOnObject(Cursor& in, std::string_view verb) {
  if (in.AtAny({"INDEX", "ROLE", "CONNECTOR", "CATALOG", "TRIGGER", "POOL"})) {
    in.Refuse(fmt::format("{} {}", verb, in.Peek().key));
  }
  if (in.AtAny({"RESOURCE PLAN", "SCHEDULED QUERY", "REMOTE DATABASE"})) {
    in.Refuse(fmt::format("{} {} {}", verb, in.Peek().key, in.Peek(1).key));
  }
  in.Fail("TABLE, VIEW, MATERIALIZED VIEW, DATABASE, FUNCTION or TEMPORARY MACRO");
}

CreateDatabase ReadDatabase(Cursor& in, bool external) {
  CreateDatabase create{.if_not_exists = in.Accept("IF NOT EXISTS"), .external = external};
  create.name = in.Name();
  create.comment = AcceptComment(in);
  create.location = AcceptStringAfter(in, "LOCATION");
  create.managed_location = AcceptStringAfter(in, "MANAGEDLOCATION");
  if (in.Accept("WITH DBPROPERTIES")) create.properties = ReadProperties(in);
  return create;
}

StorageClauses ReadStorage(Cursor& in) {
  StorageClauses storage{.row_format = AcceptRowFormat(in),
                         .stored_as = AcceptStoredAs(in),
                         .location = AcceptStringAfter(in, "LOCATION")};
  if (in.Accept("TBLPROPERTIES")) storage.properties = ReadProperties(in);
  return storage;
}

void ReadTable(Cursor& in, CreateTable& create) {
  create.if_not_exists = in.Accept("IF NOT EXISTS");
  create.name = ReadTableName(in);
  if (in.At("LIKE FILE") && in.AtName(2) && in.Peek(3).kind == TokenKind::kString) {
    in.Expect("LIKE FILE");
    create.like_format = in.Name().name;
    create.like_file = in.String();
  } else if (in.Accept("LIKE")) {
    create.like = ReadTableName(in);
    create.storage = ReadStorage(in);
    return;
  } else if (in.At("(")) {
    create.columns = ReadColumns(in, &create.constraints);
  }
  create.comment = AcceptComment(in);
  if (in.Accept("PARTITIONED BY")) {
    if (in.At("SPEC")) in.Refuse("PARTITIONED BY SPEC, which is for Iceberg tables");
    if (in.AtAny({",", ")"}, 2)) {
      create.partition_names = ReadNames(in);
    } else {
      create.partition_columns = ReadColumns(in, &create.constraints);
    }
  }
  if (in.Accept("CLUSTERED BY")) create.buckets = ReadBuckets(in);
  if (in.Accept("SKEWED BY")) create.skew = ReadSkew(in);
  create.storage = ReadStorage(in);
  if (!create.like_file && in.Accept("AS")) create.query = ReadQuery(in);
}

void ReadDefiningQuery(Cursor& in, QueryPtr& query, std::string& text) {
  in.Expect("AS");
  const SourcePosition start = in.position();
  query = ReadQuery(in);
  text = in.TextSince(start);
}

CreateView ReadView(Cursor& in, CreateView::Mode mode) {
  CreateView create{.mode = mode};
  if (mode == CreateView::Mode::kCreate && in.Accept("IF NOT EXISTS")) {
    create.mode = CreateView::Mode::kIfNotExists;
  }
  if (in.At("IF NOT EXISTS")) in.Fail("a name, as OR REPLACE cannot go with IF NOT EXISTS,");
  create.name = ReadTableName(in);
  if (in.At("(")) {
    create.columns = in.ListInParentheses([](Cursor& item) {
      return ViewColumn{.name = item.Name(), .comment = AcceptComment(item)};
    });
  }
  create.comment = AcceptComment(in);
  if (in.Accept("PARTITIONED ON")) create.partition_names = ReadNames(in);
  if (in.Accept("TBLPROPERTIES")) create.properties = ReadProperties(in);
  ReadDefiningQuery(in, create.query, create.text);
  return create;
}

CreateMaterializedView ReadMaterializedView(Cursor& in) {
  CreateMaterializedView create{.if_not_exists = in.Accept("IF NOT EXISTS")};
  create.name = ReadTableName(in);
  create.rewrite = !in.Accept("DISABLE REWRITE");
  create.comment = AcceptComment(in);
  if (in.Accept("PARTITIONED ON")) create.partition_names = ReadNames(in);
  if (in.Accept("CLUSTERED ON")) {
    create.distributed_on = ReadNames(in);
    create.sorted_on = create.distributed_on;
  } else if (in.Accept("DISTRIBUTED ON")) {
    create.distributed_on = ReadNames(in);
    in.Expect("SORTED ON");
    create.sorted_on = ReadNames(in);
  }
  create.storage = ReadStorage(in);
  ReadDefiningQuery(in, create.query, create.text);
  return create;
}

CreateMacro ReadMacro(Cursor& in) {
  CreateMacro create{.name = in.Name()};
  if (!in.Accept("( )")) create.parameters = ReadColumns(in);
  create.body = ReadExpression(in);
  return create;
}

CreateFunction ReadFunction(Cursor& in, bool temporary) {
  CreateFunction create{.name = ReadTableName(in), .temporary = temporary};
  in.Expect("AS");
  create.class_name = in.String();
  if (!in.Accept("USING")) return create;
  do {
    if (in.At("ARCHIVE")) in.Refuse("USING ARCHIVE");
    const bool is_file = in.Accept("FILE");
    if (!is_file) in.Expect("JAR");
    (is_file ? create.files : create.jars).push_back(in.String());
  } while (in.Accept(","));
  return create;
}

}  // namespace

Statement ReadCreate(Cursor& in) {
  if (in.Accept("OR REPLACE")) {
    in.Expect("VIEW");
    return {.node = ReadView(in, CreateView::Mode::kOrReplace)};
  }
  if (in.Accept("VIEW")) return {.node = ReadView(in, CreateView::Mode::kCreate)};
  if (in.Accept("MATERIALIZED VIEW")) return {.node = ReadMaterializedView(in)};
  if (in.Accept("TEMPORARY MACRO")) return {.node = ReadMacro(in)};
  CreateTable table{.temporary = in.Accept("TEMPORARY")};
  if (in.Accept("FUNCTION")) return {.node = ReadFunction(in, table.temporary)};
  table.transactional = in.Accept("TRANSACTIONAL");
  table.external = !in.Accept("MANAGED") && in.Accept("EXTERNAL");
  if (!table.temporary && !table.transactional && in.AcceptAny({"DATABASE", "SCHEMA"})) {
    return {.node = ReadDatabase(in, table.external)};
  }
  if (!in.Accept("TABLE")) FailOnObject(in, "CREATE");
  ReadTable(in, table);
  return {.node = std::move(table)};
}

Statement ReadDrop(Cursor& in) {
  if (in.AcceptAny({"DATABASE", "SCHEMA"})) {
    DropDatabase drop{.if_exists = in.Accept("IF EXISTS")};
    drop.name = in.Name();
    drop.cascade = !in.Accept("RESTRICT") && in.Accept("CASCADE");
    return {.node = std::move(drop)};
  }
  const bool temporary = in.Accept("TEMPORARY");
  if (in.Accept("FUNCTION")) {
    DropFunction drop{.temporary = temporary, .if_exists = in.Accept("IF EXISTS")};
    drop.name = ReadTableName(in);
    return {.node = std::move(drop)};
  }
  if (temporary) {
    if (!in.Accept("MACRO")) FailOnObject(in, "DROP");
    DropMacro drop{.if_exists = in.Accept("IF EXISTS")};
    drop.name = in.Name();
    return {.node = std::move(drop)};
  }
  DropTable drop;
  if (in.Accept("VIEW")) {
    drop.kind = ObjectKind::kView;
  } else if (in.Accept("MATERIALIZED VIEW")) {
    drop.kind = ObjectKind::kMaterializedView;
  } else if (!in.Accept("TABLE")) {
    FailOnObject(in, "DROP");
  }
  drop.if_exists = in.Accept("IF EXISTS");
  drop.name = ReadTableName(in);
  drop.purge = in.Accept("PURGE");
  return {.node = std::move(drop)};
}

}  // namespace skep::sql
