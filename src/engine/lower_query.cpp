#include <array>
#include <duckdb/parser/common_table_expression_info.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/operator_expression.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/column_data_ref.hpp>
#include <duckdb/parser/tableref/emptytableref.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <duckdb/parser/tableref/joinref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

#include "common/variants.h"
#include "engine/lowering.h"
#include "engine/scan/scan_function.h"
#include "engine/scan/scan_scope.h"
#include "engine/serial_input.h"

namespace skep {

using duckdb::ConstantExpression;
using duckdb::make_uniq;

namespace {

// The optimizer sees through a few rows of expressions, but binds each of them slowly.
constexpr size_t kMostRowsAsExpressions = 16;
constexpr size_t kMostColumnsAsExpressions = 256;

Lowering::Rows Collect(const plan::Node& node, const plan::Values& values) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const plan::Column& column : node.columns) types.push_back(PhysicalType(column.type));
  auto rows = make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(), types);
  for (size_t first = 0; first < values.rows.size(); first += kBatchRows) {
    const idx_t count = std::min<idx_t>(kBatchRows, values.rows.size() - first);
    DataChunk chunk;
    chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
    chunk.SetChildCardinality(count);
    for (idx_t row = 0; row < count; ++row) {
      for (size_t i = 0; i < types.size(); ++i) {
        WriteValue(values.rows[first + row][i]->value, node.columns[i].type, row, chunk.data[i]);
      }
    }
    rows->Append(chunk);
  }
  return rows;
}

bool GainsByStatistics(const plan::Node& node) {
  if (const auto* grouping = std::get_if<plan::Aggregate>(&node.op)) {
    // A column without NULLs is counted without being read.
    return !grouping->keys.empty() || std::ranges::any_of(grouping->totals, [](const auto& total) {
      return total.distinct || total.accumulator == Accumulator::kCount;
    });
  }
  if (const auto* sort = std::get_if<plan::Sort>(&node.op)) return !sort->keys.empty();
  return IsAnyOf<plan::Window, plan::SetOperation>(node.op);
}

}  // namespace

duckdb::unique_ptr<duckdb::SelectStatement> Lowering::Statement(const plan::Node& root) {
  auto statement = LowerSubquery(root);
  statement->node->cte_map = std::move(shared_queries_);
  return statement;
}

duckdb::unique_ptr<duckdb::SelectStatement> Lowering::LowerSubquery(const plan::Node& node) {
  auto statement = make_uniq<duckdb::SelectStatement>();
  statement->node = LowerQuery(node);
  return statement;
}

Lowering::Select Lowering::SelectFrom(const plan::Node& input) {
  auto select = make_uniq<duckdb::SelectNode>();
  if (const auto* filter = std::get_if<plan::Filter>(&input.op)) {
    const plan::NodePtr& rows = input.inputs[0];
    select->from_table = LowerFrom(NeedsSerialInput(input) ? *Serially(rows) : *rows);
    select->where_clause = Lower(filter->condition);
  } else {
    select->from_table = LowerFrom(input);
  }
  return select;
}

Lowering::Select Lowering::SelectFromInput(const plan::Node& node) {
  return SelectFrom(NeedsSerialInput(node) ? *Serially(node.inputs[0]) : *node.inputs[0]);
}

Lowering::Query Lowering::LowerQuery(const plan::Node& node) {
  const auto pass_through = [](const plan::Node& input, duckdb::SelectNode& select) {
    for (const plan::Column& column : input.columns) {
      select.select_list.push_back(make_uniq<duckdb::ColumnRefExpression>(Name(column)));
    }
  };
  state_.wants_statistics |= GainsByStatistics(node);
  if (const auto* operation = std::get_if<plan::SetOperation>(&node.op)) {
    return LowerSetOperation(node, *operation);
  }
  Select select;
  if (const auto* project = std::get_if<plan::Project>(&node.op)) {
    select = SelectFromInput(node);
    select->select_list = Lower(project->expressions);
  } else if (const auto* aggregate = std::get_if<plan::Aggregate>(&node.op)) {
    select = SelectFromInput(node);
    AddGrouping(*aggregate, *select);
  } else if (const auto* window = std::get_if<plan::Window>(&node.op)) {
    select = SelectFromInput(node);
    pass_through(*node.inputs[0], *select);
    for (const auto& call : window->calls) select->select_list.push_back(LowerWindowCall(call));
  } else if (const auto* unnest = std::get_if<plan::Unnest>(&node.op)) {
    select = SelectFromInput(node);
    pass_through(*node.inputs[0], *select);
    select->select_list.push_back(Function("unnest", Lower(std::span(&unnest->array, 1))));
  } else if (const auto* sort = std::get_if<plan::Sort>(&node.op)) {
    select = SelectFromInput(node);
    pass_through(node, *select);
    AddOrderAndLimit(*sort, *select);
  } else {
    select = SelectFrom(node);
    pass_through(node, *select);
  }
  for (size_t i = 0; i < node.columns.size(); ++i) {
    select->select_list[i]->SetAlias(Name(node.columns[i]));
  }
  if (node.columns.empty()) select->select_list.push_back(ConstantExpression::Boolean(true));
  return select;
}

Lowering::Query Lowering::LowerSetOperation(const plan::Node& node,
                                            const plan::SetOperation& operation) {
  constexpr std::array kTypes = {duckdb::SetOperationType::UNION,
                                 duckdb::SetOperationType::INTERSECT,
                                 duckdb::SetOperationType::EXCEPT};
  const auto start = [&](Query first) {
    auto result = make_uniq<duckdb::SetOperationNode>();
    result->setop_type = kTypes.at(static_cast<size_t>(operation.kind));
    result->setop_all = operation.all;
    result->children.push_back(std::move(first));
    return result;
  };
  auto result = start(LowerQuery(*node.inputs[0]));
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    // Only UNION takes more than two inputs.
    if (i > 1 && operation.kind != plan::SetOperation::Kind::kUnion) {
      result = start(std::move(result));
    }
    result->children.push_back(LowerQuery(*node.inputs[i]));
  }
  return result;
}

void Lowering::AddGrouping(const plan::Aggregate& aggregate, duckdb::SelectNode& select) {
  select.select_list = Lower(aggregate.keys);
  select.groups.group_expressions = Lower(aggregate.keys);
  for (const plan::Total& total : aggregate.totals) select.select_list.push_back(LowerTotal(total));
  for (const std::vector<size_t>& keys : aggregate.grouping_sets) {
    duckdb::GroupingSet& set = select.groups.grouping_sets.emplace_back();
    for (const size_t key : keys) set.emplace(key);
  }
  if (!aggregate.grouping_sets.empty()) {
    select.select_list.push_back(make_uniq<duckdb::OperatorExpression>(
        duckdb::ExpressionType::GROUPING_FUNCTION, Lower(aggregate.keys)));
  } else if (!aggregate.keys.empty()) {
    duckdb::GroupingSet& set = select.groups.grouping_sets.emplace_back();
    for (size_t key = 0; key < aggregate.keys.size(); ++key) set.emplace(key);
  }
}

void Lowering::AddOrderAndLimit(const plan::Sort& sort, duckdb::SelectNode& select) {
  if (!sort.keys.empty()) {
    auto order = make_uniq<duckdb::OrderModifier>();
    for (const plan::SortKey& key : sort.keys) order->orders.push_back(LowerSortKey(key));
    select.modifiers.push_back(std::move(order));
  }
  if (sort.limit) {
    // DuckDB refuses larger numbers, and no table has that many rows.
    constexpr int64_t kMostRows = int64_t{1} << 61;
    auto limit = make_uniq<duckdb::LimitModifier>();
    limit->limit = ConstantExpression::Integer(std::min(*sort.limit, kMostRows));
    if (sort.offset > 0)
      limit->offset = ConstantExpression::Integer(std::min(sort.offset, kMostRows));
    select.modifiers.push_back(std::move(limit));
  }
}

Lowering::TableRef Lowering::LowerFrom(const plan::Node& node) {
  if (const auto* join = std::get_if<plan::Join>(&node.op)) return LowerJoin(node, *join);
  TableRef table;
  if (const auto* scan = std::get_if<plan::Scan>(&node.op)) {
    table = LowerScan(*scan);
  } else if (const auto* values = std::get_if<plan::Values>(&node.op)) {
    if (node.columns.empty()) return make_uniq<duckdb::EmptyTableRef>();
    table = LowerValues(node, *values);
  } else if (const auto* shared = std::get_if<plan::SharedQuery>(&node.op)) {
    table = LowerSharedQuery(*shared);
  } else if (IsAnyOf<plan::Script, plan::Generate>(node.op)) {
    table = LowerRows(node, run_script_(node));
  } else {
    table = make_uniq<duckdb::SubqueryRef>(LowerSubquery(node));
  }
  table->alias = duckdb::Identifier(fmt::format("t{}", table_count_++));
  for (const plan::Column& column : node.columns) {
    table->column_name_alias.push_back(Name(column));
    state_.column_names.try_emplace(column.id, column.name);
  }
  return table;
}

Lowering::TableRef Lowering::LowerScan(const plan::Scan& scan) {
  const auto [entry, added] = scope_numbers_.try_emplace(scan.snapshot.get(), state_.scopes.size());
  auto& scopes = state_.scopes;
  if (added) {
    scopes.push_back(
        std::make_shared<ScanScope>(std::make_shared<TableSource>(scan, state_.cache), nullptr));
  } else {
    scopes[entry->second]->table()->ExpectSeveralScans();
  }
  size_t number = entry->second;
  if (scan.sample) {
    scopes.push_back(std::make_shared<ScanScope>(scopes[number]->table(), scan.sample));
    number = scopes.size() - 1;
  }
  auto table = make_uniq<duckdb::TableFunctionRef>();
  table->function = Function(kScanFunction, Numbered(number));
  return table;
}

Lowering::TableRef Lowering::LowerRows(const plan::Node& node, Rows rows) {
  duckdb::vector<duckdb::Identifier> names;
  for (const plan::Column& column : node.columns) names.push_back(Name(column));
  return make_uniq<duckdb::ColumnDataRef>(std::move(rows), std::move(names));
}

Lowering::TableRef Lowering::LowerValues(const plan::Node& node, const plan::Values& values) {
  const auto is_constant = [](const auto& row) {
    return std::ranges::all_of(row, &plan::Expression::IsConstant);
  };
  if ((values.rows.size() > kMostRowsAsExpressions ||
       node.columns.size() > kMostColumnsAsExpressions) &&
      std::ranges::all_of(values.rows, is_constant)) {
    return LowerRows(node, Collect(node, values));
  }
  auto list = make_uniq<duckdb::ExpressionListRef>();
  for (const auto& row : values.rows) list->values.push_back(Lower(row));
  for (const plan::Column& column : node.columns) {
    list->expected_types.push_back(PhysicalType(column.type));
    list->expected_names.push_back(Name(column));
  }
  return list;
}

Lowering::TableRef Lowering::LowerSharedQuery(const plan::SharedQuery& shared) {
  const auto [entry, added] =
      shared_names_.try_emplace(shared.query.get(), fmt::format("w{}", shared_names_.size()));
  if (added) {
    auto definition = make_uniq<duckdb::CommonTableExpressionInfo>();
    // Lowered first, so that the queries that it uses are defined before it.
    definition->query_node = LowerQuery(*shared.query);
    shared_queries_.map[entry->second] = std::move(definition);
  }
  auto table = make_uniq<duckdb::BaseTableRef>();
  table->SetTable(entry->second);
  return table;
}

Lowering::TableRef Lowering::LowerJoin(const plan::Node& node, const plan::Join& join) {
  constexpr std::array kTypes = {duckdb::JoinType::INNER, duckdb::JoinType::LEFT,
                                 duckdb::JoinType::RIGHT, duckdb::JoinType::OUTER,
                                 duckdb::JoinType::SEMI,  duckdb::JoinType::ANTI};
  state_.has_join = true;
  const bool cross = !join.condition && join.kind == plan::Join::Kind::kInner;
  auto result =
      make_uniq<duckdb::JoinRef>(cross ? duckdb::JoinRefType::CROSS : duckdb::JoinRefType::REGULAR);
  result->type = kTypes.at(static_cast<size_t>(join.kind));
  result->left = LowerFrom(*node.inputs[0]);
  result->right = LowerFrom(*node.inputs[1]);
  if (join.condition) {
    result->condition = Lower(join.condition);
  } else if (!cross) {
    result->condition = ConstantExpression::Boolean(true);
  }
  return result;
}

}  // namespace skep
