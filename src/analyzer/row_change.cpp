// UPDATE, DELETE and MERGE, as one query that says what becomes of each row.
#include "analyzer/row_change.h"

#include <algorithm>

#include "analyzer/clauses.h"
#include "analyzer/expression_analyzer.h"
#include "analyzer/row_shaper.h"
#include "tables/delta/delta_snapshot.h"

namespace skep {
namespace {

using Build = ExpressionBuilder;
using Action = sql::WhenClause::Action;
using Match = sql::WhenClause::Match;

Typed Number(size_t value) { return Build::Integer(static_cast<int64_t>(value), TypeKind::kInt); }

Typed ActionValue(RowAction action) {
  return Build::Integer(static_cast<int64_t>(action), TypeKind::kTinyInt);
}

RowAction ActionOf(const sql::WhenClause& clause) {
  if (clause.action == Action::kInsert) return RowAction::kInsert;
  return clause.action == Action::kUpdate ? RowAction::kUpdate : RowAction::kDelete;
}

class RowChangeAnalyzer {
 public:
  RowChangeAnalyzer(Analysis& analysis, const sql::RowChange& change, const RowRules& rules)
      : analysis_(analysis),
        build_(analysis.build()),
        change_(change),
        rules_(rules),
        shaper_(analysis, rules) {}

  plan::NodePtr Analyze(const std::shared_ptr<const Snapshot>& snapshot) {
    RefuseUnreachableClauses();
    ScanTarget(snapshot);
    plan::NodePtr rows = change_.source ? JoinSource() : FilterTarget();
    const Typed clause = ChooseClause(rows);
    return Shape(std::move(rows), clause);
  }

 private:
  // What one clause makes of a row.
  struct NewRow {
    TypedList values;  // by column; empty if it writes no row
    std::vector<size_t> given;
  };

  bool Has(Match match) const {
    return std::ranges::find(change_.clauses, match, &sql::WhenClause::match) !=
           change_.clauses.end();
  }

  void RefuseUnreachableClauses() const {
    std::set<Match> settled;
    for (const sql::WhenClause& clause : change_.clauses) {
      if (settled.contains(clause.match)) {
        throw Error(ErrorCode::kSemantic,
                    "No row can reach this WHEN clause: an earlier one of its kind has no AND")
            .At(clause.position);
      }
      if (!clause.condition) settled.insert(clause.match);
    }
  }

  void ScanTarget(const std::shared_ptr<const Snapshot>& snapshot) {
    const std::string name = rules_.table.QualifiedName();
    // Subqueries and the source then see the very state that the statement changes.
    analysis_.snapshots[name] = snapshot;
    analysis_.tables.insert(name);
    const bool aliased = !change_.alias.empty();
    target_ = ScanSnapshot(analysis_, snapshot, name, aliased ? change_.alias : change_.table.name);
    for (NamedColumn& named : target_.columns) {
      if (!aliased) named.database = rules_.table.database;
      if (named.visibility == NamedColumn::Visibility::kVirtual && named.column.name == "row__id") {
        row_id_ = plan::Reference(named.column);
      }
    }
    if (!row_id_) throw Error(ErrorCode::kInternal, "The rows of {} have no identities", name);
  }

  Typed Old(size_t column) const { return plan::Reference(target_.columns[column].column); }

  plan::NodePtr FilterTarget() {
    if (!change_.condition) return target_.plan;
    Scope scope(target_.columns, nullptr);
    return analysis_.Filter(
        target_.plan,
        ExpressionAnalyzer(analysis_, scope, {.name = "WHERE"}).Condition(*change_.condition));
  }

  plan::NodePtr JoinSource() {
    source_ = AnalyzeFrom(analysis_, *change_.source, nullptr);
    const std::string& alias = target_.columns[0].table;
    if (std::ranges::any_of(source_.columns, [&](const NamedColumn& named) {
          return named.table == alias && named.database == target_.columns[0].database;
        })) {
      throw Error(ErrorCode::kAmbiguousTable, "The source and the target are both called '{}'",
                  alias)
          .At(change_.source->position)
          .Remedy("Give one of them an alias.");
    }
    using Kind = plan::Join::Kind;
    Kind kind = Kind::kInner;
    if (Has(Match::kNotMatched)) {
      kind = Kind::kRight;
      has_target_ = Build::Not(Build::IsNull(Build::FieldAt(row_id_, 0)));
    }
    if (Has(Match::kNotMatchedBySource)) {
      kind = kind == Kind::kRight ? Kind::kFull : Kind::kLeft;
      const std::string marker = "source";
      source_.plan = analysis_.Extend(source_.plan, {Build::Boolean(true)}, {&marker, 1});
      has_source_ = Build::Not(Build::IsNull(plan::Reference(source_.plan->columns.back())));
    }
    Scope scope = ScopeOf(Match::kMatched);
    const Typed on =
        ExpressionAnalyzer(analysis_, scope, {.name = "ON"}).Condition(*change_.condition);
    std::vector<plan::Column> columns = target_.plan->columns;
    columns.insert(columns.end(), source_.plan->columns.begin(), source_.plan->columns.end());
    return plan::MakeNode(plan::Join{kind, on}, {target_.plan, source_.plan}, std::move(columns));
  }

  // The side that has no row is all NULL, and answers only to qualified names.
  Scope ScopeOf(Match match) const {
    std::vector<NamedColumn> columns;
    const auto add = [&](const Source& side, bool absent) {
      for (NamedColumn named : side.columns) {
        if (absent) named.visibility = NamedColumn::Visibility::kQualified;
        columns.push_back(std::move(named));
      }
    };
    add(target_, match == Match::kNotMatched);
    add(source_, match == Match::kNotMatchedBySource);
    return {std::move(columns), nullptr};
  }

  Typed Applies(Match match) const {
    if (match == Match::kMatched) return Build::And({has_target_, has_source_});
    return Build::Not(match == Match::kNotMatched ? has_target_ : has_source_);
  }

  // Returns the number of each row's clause, which it adds to the rows, keeping those that have
  // one. Hive counts a match towards the cardinality check even if no clause takes it, so such a
  // row gets the number after the last.
  Typed ChooseClause(plan::NodePtr& rows) {
    TypedList parts;
    for (const sql::WhenClause& clause : change_.clauses) {
      Typed applies = Applies(clause.match);
      if (clause.condition) {
        Scope scope = ScopeOf(clause.match);
        ExpressionAnalyzer analyzer(analysis_, scope, {.name = "WHEN"});
        applies = Build::And({applies, analyzer.Condition(*clause.condition)});
      }
      parts.insert(parts.end(), {applies, Number(parts.size() / 2)});
    }
    if (Has(Match::kMatched)) {
      parts.insert(parts.end(), {Applies(Match::kMatched), Number(change_.clauses.size())});
    }
    Typed choice = build_.Cast(build_.Case(std::move(parts)), TypeKind::kInt);
    if (choice->IsConstant() && !choice->value.IsNull()) return choice;
    const std::string name = "clause";
    rows = analysis_.DrawOnce(rows, {&choice, 1});
    rows = analysis_.Extend(rows, {choice}, {&name, 1});
    choice = plan::Reference(rows->columns.back());
    rows = analysis_.Filter(rows, Build::Not(Build::IsNull(choice)));
    return choice;
  }

  // In Hive a row's partition and bucket are part of its identity.
  void RequireUpdatable(size_t column, SourcePosition position) const {
    const Table& table = rules_.table;
    const std::string& name = rules_.columns[column].name;
    const bool partitions = FindField(table.partition_columns, name).has_value();
    if (!IsDeltaTable(table) &&
        (partitions || std::ranges::count(table.storage.bucket_columns, name) > 0)) {
      throw Error(ErrorCode::kSemantic, "Cannot update {}, which is a {} column of {}", name,
                  partitions ? "partition" : "bucket", table.QualifiedName())
          .At(position)
          .Remedy("Delete the rows and insert them again, between BEGIN and COMMIT.");
    }
  }

  // The columns that a clause names or, for a *, those that the source has to supply.
  std::vector<size_t> ColumnsOf(const sql::WhenClause& clause, Scope& source) const {
    std::vector<size_t> columns = shaper_.Find(clause.columns);
    for (size_t i = 0; clause.columns.empty() && i < rules_.columns.size(); ++i) {
      const std::string name = ToLower(rules_.columns[i].name);
      if (!clause.star || source.Find("", "", name, clause.position) != nullptr) {
        columns.push_back(i);
      } else if (!shaper_.IsGenerated(i)) {
        throw Error(ErrorCode::kColumnNotFound, "The source has no column '{}' for the *", name)
            .At(clause.position);
      }
    }
    if (!clause.star && columns.size() != clause.values.size()) {
      throw Error(ErrorCode::kInsertMismatch,
                  "Cannot insert into {}: it takes {} columns here, but VALUES has {}",
                  rules_.table.QualifiedName(), columns.size(), clause.values.size())
          .At(clause.position);
    }
    return columns;
  }

  NewRow RowOf(const sql::WhenClause& clause) {
    NewRow row;
    if (clause.action == Action::kDelete) return row;
    const bool updates = clause.action == Action::kUpdate;
    Scope source(source_.columns, nullptr);
    Scope scope = ScopeOf(clause.match);
    ExpressionAnalyzer analyzer(analysis_, scope, {.name = updates ? "SET" : "VALUES"});
    row.values.resize(rules_.columns.size());
    const std::vector<size_t> columns = ColumnsOf(clause, source);
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t column = columns[i];
      const SourcePosition position = clause.star ? clause.position : clause.values[i]->position;
      if (updates) RequireUpdatable(column, clause.star ? position : clause.columns[i].position);
      if (!clause.star && clause.values[i]->kind == sql::ExpressionKind::kDefault) {
        row.values[column] = shaper_.DefaultOf(column);
        continue;
      }
      const Typed value = clause.star ? plan::Reference(*source.Find(
                                            "", "", ToLower(rules_.columns[column].name), position))
                                      : analyzer.Analyze(*clause.values[i]);
      try {
        row.values[column] = shaper_.Convert(value, column);
      } catch (Error& error) {
        error.At(position);
        throw;
      }
      row.given.push_back(column);
    }
    for (size_t column = 0; column < row.values.size(); ++column) {
      if (!row.values[column])
        row.values[column] = updates ? Old(column) : shaper_.DefaultOf(column);
    }
    return row;
  }

  // `result` gives null for a clause that is content with `otherwise`.
  Typed ByClause(const Typed& clause, const std::function<Typed(size_t)>& result,
                 const Typed& otherwise) const {
    TypedList parts;
    for (size_t i = 0; i < change_.clauses.size(); ++i) {
      const Typed value = result(i);
      if (!value) continue;
      const Typed chosen = build_.Compare(plan::Comparison::kEqual, clause, Number(i));
      if (!chosen->IsConstant()) {
        parts.insert(parts.end(), {chosen, value});
      } else if (chosen->value == Value::Boolean(true)) {
        return value;
      }
    }
    if (parts.empty()) return otherwise;
    parts.push_back(otherwise);
    // All results have one type already, which Hive's rules for CASE must not widen.
    return MakeExpression({plan::ExpressionKind::kCase, otherwise->type, std::move(parts)});
  }

  plan::NodePtr Shape(plan::NodePtr rows, Typed clause) {
    std::vector<NewRow> made;
    made.reserve(change_.clauses.size());
    for (const sql::WhenClause& when : change_.clauses) made.push_back(RowOf(when));

    TypedList values;
    std::vector<std::string> names;
    const auto add = [&](std::string name, Typed value) {
      names.push_back(std::move(name));
      values.push_back(std::move(value));
    };
    for (size_t column = 0; column < rules_.columns.size(); ++column) {
      const auto value = [&](size_t i) {
        return made[i].values.empty() ? nullptr : made[i].values[column];
      };
      add(rules_.columns[column].name,
          ByClause(clause, value, Build::Null(rules_.columns[column].type)));
    }
    const auto action = [&](size_t i) { return ActionValue(ActionOf(change_.clauses[i])); };
    add("action", ByClause(clause, action, ActionValue(RowAction::kKeep)));
    for (size_t field = 0; field < row_id_->type.children().size(); ++field) {
      add(row_id_->type.children()[field].name, Build::FieldAt(row_id_, field));
    }
    for (const Field& partition : rules_.table.partition_columns) {
      add(partition.name, Old(FindField(rules_.columns, partition.name).value_or(0)));
    }
    add("clause", clause);
    rows = analysis_.DrawOnce(std::move(rows), values);
    rows = analysis_.Project(std::move(rows), std::move(values), names);

    if (!clause->IsConstant()) clause = plan::Reference(rows->columns.back());
    const auto in_clauses = [&](const std::function<bool(const NewRow&)>& test) {
      return ByClause(
          clause, [&](size_t i) { return test(made[i]) ? Build::Boolean(true) : nullptr; },
          Build::Boolean(false));
    };
    const auto is_given = [&](size_t column) {
      return in_clauses(
          [&](const NewRow& row) { return std::ranges::count(row.given, column) > 0; });
    };
    return shaper_.Finish(std::move(rows), is_given,
                          in_clauses([](const NewRow& row) { return !row.values.empty(); }));
  }

  Analysis& analysis_;
  const ExpressionBuilder& build_;
  const sql::RowChange& change_;
  const RowRules& rules_;
  RowShaper shaper_;
  Source target_;
  Source source_;
  Typed row_id_;
  Typed has_target_ = Build::Boolean(true);
  Typed has_source_ = Build::Boolean(true);
};

}  // namespace

plan::NodePtr PlanRowChange(Analysis& analysis, const sql::RowChange& change, const RowRules& rules,
                            const std::shared_ptr<const Snapshot>& target) {
  WithScope with{&change.with, nullptr};
  const Override in_scope(analysis.with, &with);
  return RowChangeAnalyzer(analysis, change, rules).Analyze(target);
}

}  // namespace skep
