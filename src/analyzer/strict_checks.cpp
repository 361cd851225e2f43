#include "analyzer/strict_checks.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/error.h"

namespace skep {
namespace {

using Kind = plan::ExpressionKind;
using Columns = std::set<plan::ColumnId>;

// A condition that rows must meet, by the columns that it reads.
struct Term {
  Columns columns;
  bool is_equality = false;

  auto operator<=>(const Term&) const = default;
};
using Terms = std::set<Term>;

void Refuse(const Settings& settings, std::string_view setting, std::string_view what) {
  if (!StrictCheck(settings, setting).value_or(false)) return;
  throw Error(ErrorCode::kSemantic, "{} is disabled for safety", what)
      .Remedy(fmt::format("SET {}=false, and hive.mapred.mode to nonstrict.", setting));
}

Columns ColumnsOf(const plan::Expression& expression) {
  Columns columns;
  if (expression.kind == Kind::kColumn) columns.insert(expression.column);
  for (const auto& child : expression.children) columns.merge(ColumnsOf(*child));
  return columns;
}

Terms TermsOf(const plan::Expression& condition) {
  constexpr size_t kMostTerms = 256;
  Terms terms;
  if (condition.kind == Kind::kAnd) {
    for (const auto& child : condition.children) terms.merge(TermsOf(*child));
  } else if (condition.kind == Kind::kOr) {
    // One term from each alternative makes a term of the whole.
    terms = {{.is_equality = true}};
    for (const auto& child : condition.children) {
      Terms combined;
      for (const Term& added : TermsOf(*child)) {
        for (Term term : terms) {
          term.columns.insert(added.columns.begin(), added.columns.end());
          term.is_equality = term.is_equality && added.is_equality;
          if (combined.size() < kMostTerms) combined.insert(std::move(term));
        }
      }
      terms = std::move(combined);
    }
  } else {
    const bool is_equality = condition.kind == Kind::kCompare &&
                             (condition.comparison == plan::Comparison::kEqual ||
                              condition.comparison == plan::Comparison::kNullSafeEqual);
    terms.insert({ColumnsOf(condition), is_equality});
    // Hive infers that the keys of a join are not NULL, and counts that as a filter.
    for (size_t i = 0; is_equality && i < 2; ++i) {
      if (!condition.children[i]->IsConstant()) terms.insert({ColumnsOf(*condition.children[i])});
    }
  }
  return terms;
}

// The terms over a node's columns, as terms over the expressions that make those.
Terms Below(const Terms& terms, const plan::Node& node,
            std::span<const plan::ExpressionPtr> expressions) {
  std::map<plan::ColumnId, Columns> sources;
  for (size_t i = 0; i < expressions.size(); ++i) {
    sources[node.columns[i].id] = ColumnsOf(*expressions[i]);
  }
  Terms below;
  for (const Term& term : terms) {
    Term mapped{.is_equality = term.is_equality};
    for (const plan::ColumnId column : term.columns) {
      const Columns& read = sources.try_emplace(column, Columns{column}).first->second;
      mapped.columns.insert(read.begin(), read.end());
    }
    below.insert(std::move(mapped));
  }
  return below;
}

bool Reads(const Term& term, const plan::Node& node) {
  return std::ranges::any_of(
      node.columns, [&](const plan::Column& column) { return term.columns.contains(column.id); });
}

void CheckPlan(const plan::Node& node, Terms terms, const Settings& settings);

void CheckSubqueries(const plan::Expression& expression, const Settings& settings) {
  if (expression.subquery) CheckPlan(*expression.subquery, {}, settings);
  for (const auto& child : expression.children) CheckSubqueries(*child, settings);
}

void CheckByPosition(const plan::Node& node, const plan::Node& input, const Terms& terms,
                     const Settings& settings) {
  std::vector<plan::ExpressionPtr> columns;
  columns.reserve(input.columns.size());
  for (const plan::Column& column : input.columns) columns.push_back(plan::Reference(column));
  CheckPlan(input, Below(terms, node, columns), settings);
}

void CheckScan(const plan::Node& node, const plan::Scan& scan, const Terms& terms,
               const Settings& settings) {
  Columns keys;
  for (const size_t key : scan.snapshot->partition_columns()) keys.insert(node.columns[key].id);
  const auto prunes = [&](const Term& term) {
    return !term.columns.empty() && std::ranges::includes(keys, term.columns);
  };
  if (keys.empty() || std::ranges::any_of(terms, prunes)) return;
  Refuse(settings, "hive.strict.checks.no.partition.filter",
         fmt::format("Reading {} without a partition filter", scan.table));
}

void CheckPlan(const plan::Node& node, Terms terms, const Settings& settings) {
  if (const auto* scan = std::get_if<plan::Scan>(&node.op)) {
    CheckScan(node, *scan, terms, settings);
  } else if (const auto* shared = std::get_if<plan::SharedQuery>(&node.op)) {
    CheckByPosition(node, *shared->query, terms, settings);
  } else if (const auto* filter = std::get_if<plan::Filter>(&node.op)) {
    CheckSubqueries(*filter->condition, settings);
    terms.merge(TermsOf(*filter->condition));
  } else if (const auto* project = std::get_if<plan::Project>(&node.op)) {
    for (const auto& value : project->expressions) CheckSubqueries(*value, settings);
    terms = Below(terms, node, project->expressions);
  } else if (const auto* aggregate = std::get_if<plan::Aggregate>(&node.op)) {
    terms = Below(terms, node, aggregate->keys);
  } else if (const auto* join = std::get_if<plan::Join>(&node.op)) {
    if (join->condition) terms.merge(TermsOf(*join->condition));
    if (std::ranges::none_of(terms, [&](const Term& term) {
          return term.is_equality && Reads(term, *node.inputs[0]) && Reads(term, *node.inputs[1]);
        })) {
      Refuse(settings, "hive.strict.checks.cartesian.product", "A Cartesian product");
    }
  }
  for (const plan::NodePtr& input : node.inputs) {
    if (std::holds_alternative<plan::SetOperation>(node.op)) {
      CheckByPosition(node, *input, terms, settings);
    } else {
      CheckPlan(*input, terms, settings);
    }
  }
}

}  // namespace

std::optional<bool> StrictCheck(const Settings& settings, std::string_view setting) {
  if (const auto mode = settings.Find("hive.mapred.mode"); mode && !mode->empty()) {
    return *mode == "strict";
  }
  return settings.Find(setting) ? std::optional(settings.GetBool(setting, false)) : std::nullopt;
}

void RunStrictChecks(const sql::Query& query, const plan::Node& plan, const Settings& settings) {
  const bool sorts = !query.order_by.empty() || !query.sort_by.empty();
  if (sorts && !query.limit) {
    Refuse(settings, "hive.strict.checks.orderby.no.limit", "Sorting without LIMIT");
  }
  if (!sorts && query.offset > 0) {
    Refuse(settings, "hive.strict.checks.offset.no.orderby", "OFFSET without ORDER BY");
  }
  if (StrictCheck(settings, "hive.strict.checks.no.partition.filter").value_or(false) ||
      StrictCheck(settings, "hive.strict.checks.cartesian.product").value_or(false)) {
    CheckPlan(plan, {}, settings);
  }
}

}  // namespace skep
