// UPDATE, DELETE and MERGE.
#include "sql/grammar.h"

namespace skep::sql {
namespace {

using Action = WhenClause::Action;
using Match = WhenClause::Match;

void ReadTarget(Cursor& in, RowChange& change) {
  change.table = ReadTableName(in);
  if (in.At("SET") && !in.At("SET", 1)) return;
  if (const auto alias = AcceptAlias(in)) change.alias = alias->name;
}

// A column of the target, with or without the target's name.
Identifier ReadTargetColumn(Cursor& in, const RowChange& change) {
  Identifier name = in.Name();
  if (!in.At(".")) return name;
  if (name.name != (change.alias.empty() ? change.table.name : change.alias)) {
    in.Refuse("setting one field of a struct, or a column of another table");
  }
  in.Next();
  return in.FieldName();
}

void ReadAssignments(Cursor& in, const RowChange& change, WhenClause& clause) {
  in.Expect("SET");
  clause.star = change.source && in.Accept("*");
  if (clause.star) return;
  do {
    clause.columns.push_back(ReadTargetColumn(in, change));
    in.Expect("=");
    clause.values.push_back(ReadExpression(in));
  } while (in.Accept(","));
}

void ReadInsertion(Cursor& in, const RowChange& change, WhenClause& clause) {
  clause.star = in.Accept("*");
  if (clause.star) return;
  if (in.At("(")) {
    clause.columns =
        in.ListInParentheses([&](Cursor& item) { return ReadTargetColumn(item, change); });
  }
  in.Expect("VALUES");
  clause.values = in.ListInParentheses(ReadExpression);
}

WhenClause ReadWhen(Cursor& in, const RowChange& change) {
  WhenClause clause{.position = in.position()};
  in.Expect("WHEN");
  if (in.Accept("NOT MATCHED BY SOURCE")) {
    clause.match = Match::kNotMatchedBySource;
  } else if (in.AcceptAny({"NOT MATCHED BY TARGET", "NOT MATCHED"})) {
    clause.match = Match::kNotMatched;
  } else {
    in.Expect("MATCHED");
  }
  if (in.Accept("AND")) clause.condition = ReadExpression(in);
  in.Expect("THEN");
  if (clause.match == Match::kNotMatched) {
    in.Expect("INSERT");
    clause.action = Action::kInsert;
    ReadInsertion(in, change, clause);
  } else if (in.Accept("DELETE")) {
    clause.action = Action::kDelete;
  } else if (in.Accept("UPDATE")) {
    ReadAssignments(in, change, clause);
  } else {
    in.Fail("UPDATE or DELETE");
  }
  return clause;
}

}  // namespace

bool AtRowChange(const Cursor& in) { return in.AtAny({"UPDATE", "DELETE", "MERGE"}); }

RowChange ReadRowChange(Cursor& in, std::vector<WithQuery> with) {
  RowChange change{.with = std::move(with)};
  if (in.Accept("MERGE")) {
    in.Expect("INTO");
    ReadTarget(in, change);
    in.Expect("USING");
    change.source = ReadFrom(in);
    in.Expect("ON");
    change.condition = ReadExpression(in);
    do {
      change.clauses.push_back(ReadWhen(in, change));
    } while (in.At("WHEN"));
    return change;
  }
  WhenClause clause{.position = in.position()};
  if (in.Accept("DELETE")) {
    in.Expect("FROM");
    ReadTarget(in, change);
    clause.action = Action::kDelete;
  } else {
    in.Expect("UPDATE");
    ReadTarget(in, change);
    ReadAssignments(in, change, clause);
  }
  if (in.Accept("WHERE")) change.condition = ReadExpression(in);
  change.clauses.push_back(std::move(clause));
  return change;
}

}  // namespace skep::sql
