// Definitions of columns and constraints.
#include "sql/grammar.h"

namespace skep::sql {
namespace {

using Kind = ConstraintDefinition::Kind;

ConstraintDefinition ReadConstraintName(Cursor& in) {
  ConstraintDefinition constraint{.position = in.position()};
  if (in.Accept("CONSTRAINT")) constraint.name = in.Name().name;
  return constraint;
}

void ReadOptions(Cursor& in, ConstraintDefinition& constraint) {
  if (in.AcceptAny({"DISABLE", "NOT ENFORCED"})) {
    constraint.enable = false;
    constraint.rely = false;
  } else {
    in.AcceptAny({"ENABLE", "ENFORCED"});
  }
  constraint.validate = !in.Accept("NOVALIDATE") && in.Accept("VALIDATE");
  if (in.Accept("RELY")) constraint.rely = true;
  if (in.Accept("NORELY")) constraint.rely = false;
}

void ReadParent(Cursor& in, ConstraintDefinition& constraint) {
  constraint.kind = Kind::kForeignKey;
  constraint.parent = ReadTableName(in);
  constraint.parent_columns = ReadNames(in);
}

void ReadRule(Cursor& in, Kind kind, ConstraintDefinition& constraint) {
  const bool in_parentheses =
      kind == Kind::kCheck && in.At("(") &&
      in.AtAny({",", ")", ";", "ENABLE", "DISABLE", "ENFORCED", "NOT ENFORCED", "COMMENT"},
               in.PastCloser(0));
  if (in_parentheses) in.Next();
  const SourcePosition start = in.position();
  constraint.kind = kind;
  constraint.expression = kind == Kind::kCheck ? ReadExpression(in) : ReadOperand(in);
  constraint.text = in.TextSince(start);
  if (in_parentheses) in.Expect(")");
}

bool AtColumnConstraint(const Cursor& in) {
  return in.AtAny(
      {"CONSTRAINT", "NOT NULL", "DEFAULT", "CHECK", "PRIMARY KEY", "UNIQUE", "REFERENCES"});
}

ConstraintDefinition ReadColumnConstraint(Cursor& in, const Identifier& column) {
  ConstraintDefinition constraint = ReadConstraintName(in);
  constraint.columns = {column};
  if (in.Accept("NOT NULL")) {
    constraint.kind = Kind::kNotNull;
  } else if (in.Accept("DEFAULT")) {
    ReadRule(in, Kind::kDefault, constraint);
  } else if (in.Accept("CHECK")) {
    ReadRule(in, Kind::kCheck, constraint);
  } else if (in.Accept("PRIMARY KEY")) {
    constraint.kind = Kind::kPrimaryKey;
  } else if (in.Accept("UNIQUE")) {
    constraint.kind = Kind::kUnique;
  } else if (in.Accept("REFERENCES")) {
    ReadParent(in, constraint);
  } else {
    in.Fail("a constraint");
  }
  ReadOptions(in, constraint);
  return constraint;
}

}  // namespace

ConstraintDefinition ReadTableConstraint(Cursor& in) {
  ConstraintDefinition constraint = ReadConstraintName(in);
  if (in.Accept("CHECK")) {
    ReadRule(in, Kind::kCheck, constraint);
  } else if (in.Accept("FOREIGN KEY")) {
    constraint.columns = ReadNames(in);
    in.Expect("REFERENCES");
    ReadParent(in, constraint);
  } else if (const bool unique = in.Accept("UNIQUE"); unique || in.Accept("PRIMARY KEY")) {
    constraint.kind = unique ? Kind::kUnique : Kind::kPrimaryKey;
    constraint.columns = ReadNames(in);
  } else {
    in.Fail("PRIMARY KEY, FOREIGN KEY, UNIQUE or CHECK");
  }
  ReadOptions(in, constraint);
  return constraint;
}

ColumnDefinition ReadColumn(Cursor& in, std::vector<ConstraintDefinition>* constraints,
                            bool* has_comment) {
  ColumnDefinition column{.name = in.Name(), .type = ReadType(in)};
  while (constraints != nullptr && AtColumnConstraint(in)) {
    constraints->push_back(ReadColumnConstraint(in, column.name));
  }
  if (has_comment != nullptr) *has_comment = in.At("COMMENT");
  column.comment = AcceptComment(in);
  return column;
}

std::vector<ColumnDefinition> ReadColumns(Cursor& in,
                                          std::vector<ConstraintDefinition>* constraints) {
  std::vector<ColumnDefinition> columns;
  in.Expect("(");
  do {
    if (constraints != nullptr &&
        in.AtAny({"CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "UNIQUE (", "CHECK ("})) {
      constraints->push_back(ReadTableConstraint(in));
    } else {
      columns.push_back(ReadColumn(in, constraints));
    }
  } while (in.Accept(","));
  in.Expect(")");
  return columns;
}

}  // namespace skep::sql
