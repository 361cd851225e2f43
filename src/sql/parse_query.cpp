// SELECT, set operations and INSERT.
#include "sql/grammar.h"

namespace skep::sql {
namespace {

QueryPtr Share(Query query) { return std::make_shared<const Query>(std::move(query)); }

bool AtSetOperator(const Cursor& in, size_t ahead = 0) {
  return in.AtAny({"UNION", "INTERSECT", "EXCEPT", "MINUS"}, ahead);
}

bool AtOrderOrLimit(const Cursor& in, size_t ahead = 0) {
  return in.AtAny({"ORDER BY", "CLUSTER BY", "DISTRIBUTE BY", "SORT BY", "LIMIT"}, ahead);
}

// SELECT * FROM (query) `_u`
Query Enclose(Cursor& in, Query query) {
  const SourcePosition position = query.position;
  Select select;
  select.items = {{Finish(in, {.kind = ExpressionKind::kStar, .position = position})}};
  select.from = std::make_shared<const Relation>(
      Relation{position, SubqueryRelation{.query = Share(std::move(query)), .alias = "_u"}});
  in.Grow();
  return {.position = position, .body = std::move(select)};
}

SelectItem ReadSelectItem(Cursor& in) {
  SelectItem item{.expression = ReadExpression(in)};
  if (item.expression->kind == ExpressionKind::kStar) return item;
  if (in.At("AS (")) {
    in.Next();
    item.aliases = ReadNames(in);
  } else if (auto alias = AcceptAlias(in)) {
    item.aliases = {*std::move(alias)};
  }
  return item;
}

TransformColumn ReadTransformColumn(Cursor& in) {
  TransformColumn column{.name = in.Name()};
  if (AtType(in)) column.type = ReadType(in);
  AcceptComment(in);
  return column;
}

Transform ReadTransform(Cursor& in) {
  Transform transform{.position = in.position()};
  if (in.Accept("TRANSFORM")) {
    transform.inputs = in.ListInParentheses(ReadExpression);
  } else {
    in.Next();
    transform.inputs = ReadKeys(in);
  }
  transform.input_format = AcceptRowFormat(in);
  transform.record_writer = AcceptStringAfter(in, "RECORDWRITER").value_or("");
  in.Expect("USING");
  transform.script = in.String();
  if (in.Accept("AS")) {
    transform.outputs =
        in.At("(") ? in.ListInParentheses(ReadTransformColumn) : in.List(ReadTransformColumn);
  }
  transform.output_format = AcceptRowFormat(in);
  transform.record_reader = AcceptStringAfter(in, "RECORDREADER").value_or("");
  return transform;
}

Select ReadSelectList(Cursor& in) {
  Select select;
  if (!in.AtAny({"MAP", "REDUCE"})) {
    in.Expect("SELECT");
    if (!in.At("TRANSFORM (")) {
      select.distinct = !in.Accept("ALL") && in.Accept("DISTINCT");
      select.items = in.List(ReadSelectItem);
      return select;
    }
  }
  select.transform = ReadTransform(in);
  return select;
}

std::vector<ExpressionPtr> ReadGroupingSet(Cursor& in) {
  if (in.Accept("( )")) return {};
  if (in.At("(") && in.AtAny({",", ")"}, in.PastCloser(0))) {
    return in.ListInParentheses(ReadExpression);
  }
  return {ReadExpression(in)};
}

GroupBy ReadGroupBy(Cursor& in) {
  GroupBy group{.position = in.position()};
  if (in.AtAny({"ROLLUP (", "CUBE ("})) {
    group.kind = in.Next().key == "CUBE" ? GroupBy::Kind::kCube : GroupBy::Kind::kRollup;
    group.keys = in.ListInParentheses(ReadExpression);
    return group;
  }
  if (!in.At("GROUPING SETS") && !in.Accept("( )")) group.keys = ReadKeys(in);
  if (in.Accept("WITH ROLLUP")) {
    group.kind = GroupBy::Kind::kRollup;
  } else if (in.Accept("WITH CUBE")) {
    group.kind = GroupBy::Kind::kCube;
  } else if (in.Accept("GROUPING SETS")) {
    group.kind = GroupBy::Kind::kGroupingSets;
    group.sets = in.ListInParentheses(ReadGroupingSet);
  }
  return group;
}

NamedWindow ReadNamedWindow(Cursor& in) {
  NamedWindow named{.name = in.Name()};
  in.Expect("AS");
  named.window = ReadWindow(in);
  return named;
}

void ReadClausesAfterFrom(Cursor& in, Select& select) {
  if (in.Accept("WHERE")) select.where = ReadExpression(in);
  if (in.Accept("GROUP")) {
    in.Expect("BY");
    select.group_by = ReadGroupBy(in);
  }
  if (in.Accept("HAVING")) select.having = ReadExpression(in);
  if (in.Accept("WINDOW")) select.windows = in.List(ReadNamedWindow);
  if (in.Accept("QUALIFY")) select.qualify = ReadExpression(in);
}

void ReadOrderAndLimit(Cursor& in, Query& query) {
  if (in.Accept("ORDER")) {
    in.Expect("BY");
    query.order_by = ReadSortKeys(in);
  }
  const SourcePosition position = in.position();
  if (in.Accept("CLUSTER BY")) query.cluster_by = ReadKeys(in);
  if (in.Accept("DISTRIBUTE BY")) query.distribute_by = ReadKeys(in);
  if (in.Accept("SORT BY")) query.sort_by = ReadSortKeys(in);
  const bool spread = !query.distribute_by.empty() || !query.sort_by.empty();
  if (!query.cluster_by.empty() && (spread || !query.order_by.empty())) {
    throw Error(ErrorCode::kSemantic, "CLUSTER BY cannot go with ORDER, SORT or DISTRIBUTE BY")
        .At(position);
  }
  if (!query.order_by.empty() && spread) {
    throw Error(ErrorCode::kSemantic, "ORDER BY cannot go with SORT or DISTRIBUTE BY").At(position);
  }
  if (in.Accept("LIMIT")) {
    query.limit = in.Integer();
    if (in.Accept(",")) {
      query.offset = *std::exchange(query.limit, in.Integer());
    } else if (in.Accept("OFFSET")) {
      query.offset = in.Integer();
    }
  } else if (in.Accept("OFFSET")) {
    query.offset = in.Integer();
  }
}

// What follows the FROM of a query that starts with it.
Query ReadBodyOver(Cursor& in, const RelationPtr& from) {
  Query query{.position = in.position()};
  Select select = ReadSelectList(in);
  select.from = ReadLateralViews(in, from);
  ReadClausesAfterFrom(in, select);
  query.body = std::move(select);
  ReadOrderAndLimit(in, query);
  return query;
}

// An input of a set operation, or a whole query.
struct Term {
  Query query;
  bool open = false;  // Whether ORDER BY and LIMIT can still be added to it.
};

Term ReadTerm(Cursor& in) {
  const Cursor::Level level(in);
  const SourcePosition position = in.position();
  if (in.At("(")) {
    Query query = *ReadSubquery(in);
    const bool open = query.order_by.empty() && query.cluster_by.empty() &&
                      query.distribute_by.empty() && query.sort_by.empty() && !query.limit &&
                      query.offset == 0 && !std::holds_alternative<Values>(query.body);
    return {.query = std::move(query), .open = open};
  }
  if (in.Accept("FROM")) return {.query = ReadBodyOver(in, ReadFrom(in))};
  if (in.Accept("VALUES")) return {.query = {.position = position, .body = ReadValues(in)}};
  Select select = ReadSelectList(in);
  if (in.Accept("FROM")) select.from = ReadFrom(in);
  ReadClausesAfterFrom(in, select);
  return {.query = {.position = position, .body = std::move(select)}, .open = true};
}

SetOperation ReadSetOperator(Cursor& in) {
  const std::string& word = in.Next().key;
  SetOperation operation{.kind = SetOperation::Kind::kExcept};
  if (word == "UNION") operation.kind = SetOperation::Kind::kUnion;
  if (word == "INTERSECT") operation.kind = SetOperation::Kind::kIntersect;
  operation.all = !in.Accept("DISTINCT") && in.Accept("ALL");
  return operation;
}

Query ReadRestOfQuery(Cursor& in, Term first, std::vector<WithQuery> with) {
  Query query = std::move(first.query);
  bool in_run = false;
  while (AtSetOperator(in)) {
    SetOperation next = ReadSetOperator(in);
    const auto* run = in_run ? &std::get<SetOperation>(query.body) : nullptr;
    if (run == nullptr || run->kind != next.kind || run->all != next.all) {
      const SourcePosition position = query.position;
      next.inputs = {Share(std::move(query))};
      query = {.position = position, .body = std::move(next)};
      in.Grow();
    }
    std::get<SetOperation>(query.body).inputs.push_back(Share(ReadTerm(in).query));
    in_run = true;
  }
  if (!in_run && !first.open && AtOrderOrLimit(in)) query = Enclose(in, std::move(query));
  if (in_run || first.open || AtOrderOrLimit(in)) ReadOrderAndLimit(in, query);
  if (AtSetOperator(in)) {
    throw Error(ErrorCode::kSyntax, "ORDER BY, LIMIT and the like apply to the whole {}",
                in.Peek().key)
        .At(in.position())
        .Remedy("To apply them to one input, put it in parentheses.");
  }
  if (!with.empty()) {
    if (!query.with.empty()) query = Enclose(in, std::move(query));
    query.with = std::move(with);
  }
  return query;
}

WithQuery ReadWithQuery(Cursor& in) {
  WithQuery with{.name = in.Name()};
  if (in.At("(")) with.columns = ReadNames(in);
  in.Expect("AS");
  with.query = ReadSubquery(in);
  return with;
}

std::vector<WithQuery> AcceptWith(Cursor& in) {
  if (!in.Accept("WITH")) return {};
  if (in.At("RECURSIVE") && in.AtName(1)) in.Refuse("WITH RECURSIVE, and nor does Hive");
  return in.List(ReadWithQuery);
}

// After the word INSERT.
InsertBranch ReadInsertTarget(Cursor& in) {
  InsertBranch branch{.position = in.position()};
  const bool overwrite = in.Accept("OVERWRITE");
  if (overwrite && in.AtAny({"LOCAL DIRECTORY", "DIRECTORY"})) {
    DirectoryTarget directory{.local = in.Accept("LOCAL")};
    in.Next();
    directory.path = in.String();
    directory.row_format = AcceptRowFormat(in);
    directory.stored_as = AcceptStoredAs(in);
    branch.target = std::move(directory);
    return branch;
  }
  if (!overwrite && !in.Accept("INTO")) in.Fail("INTO or OVERWRITE");
  in.Accept("TABLE");
  TableTarget table{.name = ReadTableName(in), .partition = AcceptPartition(in)};
  table.overwrite = overwrite;
  table.if_not_exists = overwrite && in.Accept("IF NOT EXISTS");
  if (in.At("(") && !AtSubquery(in)) table.columns = ReadNames(in);
  branch.target = std::move(table);
  return branch;
}

}  // namespace

bool AtSubquery(const Cursor& in) {
  if (!in.At("(")) return false;
  size_t first = 1;
  for (; in.At("(", first); ++first) {
    const size_t after = in.PastCloser(first);
    if (!in.At(")", after) && !AtSetOperator(in, after) && !AtOrderOrLimit(in, after)) return false;
  }
  return in.AtAny({"SELECT", "WITH", "FROM", "VALUES"}, first) ||
         (in.AtAny({"MAP", "REDUCE"}, first) && in.AtName(first + 1));
}

QueryPtr ReadQuery(Cursor& in) {
  std::vector<WithQuery> with = AcceptWith(in);
  return Share(ReadRestOfQuery(in, ReadTerm(in), std::move(with)));
}

QueryPtr ReadSubquery(Cursor& in) {
  const Cursor::Level level(in);
  in.Expect("(");
  QueryPtr query = ReadQuery(in);
  in.Expect(")");
  return query;
}

Values ReadValues(Cursor& in) {
  Values values;
  do {
    const bool first = values.rows.empty();
    std::vector<ExpressionPtr>& row = values.rows.emplace_back();
    in.Expect("(");
    do {
      row.push_back(ReadExpression(in));
      if (auto name = first ? AcceptAlias(in) : std::nullopt) values.names.push_back(*name);
    } while (in.Accept(","));
    if (first && !values.names.empty() && values.names.size() != row.size()) {
      in.Fail("a name for every value of the first row");
    }
    in.Expect(")");
  } while (in.Accept(","));
  return values;
}

Statement ReadQueryOrInsert(Cursor& in) {
  std::vector<WithQuery> with = AcceptWith(in);
  if (AtRowChange(in)) return {.node = ReadRowChange(in, std::move(with))};
  Insert insert;
  if (in.Accept("INSERT")) {
    InsertBranch& branch = insert.branches.emplace_back(ReadInsertTarget(in));
    if (with.empty()) with = AcceptWith(in);
    branch.query = Share(ReadRestOfQuery(in, ReadTerm(in), std::move(with)));
    return {.node = std::move(insert)};
  }
  if (!in.Accept("FROM")) {
    return {.node = QueryStatement{Share(ReadRestOfQuery(in, ReadTerm(in), std::move(with)))}};
  }
  const RelationPtr from = ReadFrom(in);
  while (in.Accept("INSERT")) {
    const Cursor::Level level(in);
    InsertBranch& branch = insert.branches.emplace_back(ReadInsertTarget(in));
    branch.query = Share(ReadRestOfQuery(in, {.query = ReadBodyOver(in, from)}, with));
  }
  if (insert.branches.empty()) {
    Term first{.query = ReadBodyOver(in, from)};
    return {.node = QueryStatement{Share(ReadRestOfQuery(in, std::move(first), std::move(with)))}};
  }
  if (in.At("SELECT")) in.Refuse("a SELECT without INSERT in a multi-table insert");
  return {.node = std::move(insert)};
}

}  // namespace skep::sql
