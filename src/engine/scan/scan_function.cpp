#include "engine/scan/scan_function.h"

#include <atomic>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/execution_context.hpp>
#include <duckdb/execution/operator/scan/physical_table_scan.hpp>
#include <duckdb/execution/partition_info.hpp>
#include <duckdb/main/profiler/profiling_node.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>

#include "engine/query_state.h"
#include "engine/scan/column_claim.h"
#include "engine/scan/key_sieve.h"
#include "engine/scan/remote_tables.h"
#include "engine/scan/row_estimate.h"
#include "engine/scan/scan_scope.h"
#include "engine/scan/section_scanner.h"

namespace skep {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::make_uniq;
using duckdb::unique_ptr;

// Smaller scans stay on one thread, which is faster and keeps their rows in one file on insert.
constexpr int64_t kLeastBytesForThreads = int64_t{512} * 1024;
constexpr duckdb::field_id_t kScopeField = 100;

struct ScanData final : FunctionData {
  ScanData(QueryState& query, size_t number) : query(query), number(number) {}

  unique_ptr<FunctionData> Copy() const override { return make_uniq<ScanData>(*this); }
  bool Equals(const FunctionData& other) const override {
    return number == other.Cast<ScanData>().number;
  }
  ScanScope& scope() const { return *query.scopes[number]; }

  // Those that pass. Conditions that come later are made of the joins' bounds, and are not judged.
  idx_t EstimateRows(ClientContext& context) const {
    SurveyRemoteTables(context, query);
    if (!share) share = PassingShare(context, scope(), query.has_join);
    const double rows = *share * static_cast<double>(scope().EstimateRows(context));
    return std::max<idx_t>(std::llround(rows), 1);
  }

  QueryState& query;
  size_t number;
  mutable std::optional<double> share;
  mutable std::map<size_t, ColumnClaim> claims;  // by column of the table
  std::set<size_t> checked_columns;
  std::vector<RowTest> sieves;
};

struct OutputCheck {
  size_t output = 0;
  std::string_view name;
  ColumnClaim claim;
};

struct SharedState final : duckdb::GlobalTableFunctionState {
  idx_t MaxThreads() const override {
    return queue->total_bytes() < kLeastBytesForThreads ? 1 : MAX_THREADS;
  }

  std::unique_ptr<SectionQueue> queue;
  std::vector<RowTest> tests;
  std::vector<size_t> outputs;
  std::vector<OutputCheck> checks;
  size_t report_number = 0;
  std::atomic<size_t> scanning = 0;  // threads
};

struct ThreadState final : duckdb::LocalTableFunctionState {
  std::unique_ptr<SectionScanner> scanner;
  bool has_ended = false;
};

unique_ptr<FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                              duckdb::vector<duckdb::LogicalType>& types,
                              duckdb::vector<duckdb::Identifier>& names) {
  auto data = make_uniq<ScanData>(QueryState::Of(context), input.inputs[0].GetValue<int32_t>());
  for (const Field& column : data->scope().table()->columns()) {
    names.emplace_back(fmt::format("s{}", names.size()));
    types.push_back(PhysicalType(column.type));
  }
  return data;
}

// The condition with its columns as positions in the table, or null if it has to stay where it is.
ScanScope::Condition InTableTerms(const duckdb::Expression& condition,
                                  const duckdb::LogicalGet& get) {
  if (condition.IsVolatile() || condition.HasSubquery()) return nullptr;
  bool own_columns = true;
  unique_ptr<duckdb::Expression> copy = condition.Copy();
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
      copy, [&](const auto& column, unique_ptr<duckdb::Expression>& place) {
        own_columns =
            own_columns && column.Depth() == 0 && column.Binding().table_index == get.table_index;
        if (!own_columns) return;
        place = make_uniq<duckdb::BoundReferenceExpression>(
            column.GetReturnType(), get.GetColumnIndex(column.Binding()).GetPrimaryIndex());
      });
  return own_columns ? ScanScope::Condition(copy.release()) : nullptr;
}

// DuckDB asks whether a scan has filters, to judge what a join gains from passing on its keys. This
// one, on a column of the condition, lets every row pass.
void MarkAsFiltered(duckdb::LogicalGet& get, const duckdb::Expression& condition) {
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
      condition, [&](const auto& column) {
        if (get.table_filters.HasFilters()) return;
        get.table_filters.PushFilter(
            column.Binding().column_index,
            make_uniq<duckdb::ExpressionFilter>(
                duckdb::CreateOptionalFilterExpression(nullptr, column.GetReturnType())));
      });
}

// Moves the scan to a scope that knows its conditions, so that planning lists only the partitions
// and files that matter, and takes over those that the scan applies itself.
void Narrow(ClientContext& /*context*/, duckdb::LogicalGet& get, FunctionData* bind_data,
            duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
  auto& data = bind_data->Cast<ScanData>();
  ScanScope& scope = data.scope();
  const auto same = [](const auto& left, const auto& right) { return left->Equals(*right); };
  std::vector<ScanScope::Condition> conditions = scope.conditions();
  unique_ptr<duckdb::Expression> selective;
  std::erase_if(filters, [&](const unique_ptr<duckdb::Expression>& filter) {
    const ScanScope::Condition condition = InTableTerms(*filter, get);
    if (!condition) return false;
    if (std::ranges::none_of(conditions, [&](auto& known) { return same(known, condition); })) {
      conditions.push_back(condition);
    }
    if (!scope.TestsRowsBy(*condition)) return scope.IsOnPartitions(*condition);
    if (filter->GetExpressionType() != duckdb::ExpressionType::OPERATOR_IS_NOT_NULL) {
      selective = filter->Copy();
    }
    return true;
  });
  // With the mark, DuckDB would not hand the scan the filters that are left.
  if (selective && filters.empty()) MarkAsFiltered(get, *selective);
  // Equal scopes share a number, by which DuckDB recognises repeated subplans.
  auto& scopes = data.query.scopes;
  const auto found = std::ranges::find_if(scopes, [&](const auto& other) {
    return other->table() == scope.table() && other->sample() == scope.sample() &&
           std::ranges::equal(other->conditions(), conditions, same);
  });
  if (conditions.size() > scope.conditions().size()) scope.NoteNarrowed();
  data.number = found - scopes.begin();
  if (found == scopes.end()) {
    scopes.push_back(
        std::make_shared<ScanScope>(scope.table(), scope.sample(), std::move(conditions)));
  }
}

ScanWork WorkFor(ClientContext& context, ScanScope& scope, const ScanRequest& request,
                 bool has_join_filters) {
  const TableSource& table = *scope.table();
  ScanFilter scan_filter{.predicates = std::vector<Predicate>(table.snapshot().schema().size())};
  bool filters_data = false;
  bool filters_partitions = false;
  for (const ScanColumn& column : request.columns) {
    if (table.AsVirtual(column.column) || column.predicate.AllowsAll()) continue;
    scan_filter.predicates[column.column] = column.predicate;
    (table.PartitionPosition(column.column) ? filters_partitions : filters_data) = true;
  }
  std::vector<std::pair<size_t, RowFilter>> partition_filters;
  for (const RowTest& test : request.tests) {
    if (test.sieve || test.columns.size() != 1) continue;
    if (const auto partition = table.PartitionPosition(request.columns[test.columns[0]].column)) {
      partition_filters.emplace_back(*partition, RowFilter(context, test));
    }
  }
  if (filters_partitions || !partition_filters.empty()) {
    scan_filter.wants_partition = [&](const Row& values) {
      return std::ranges::all_of(partition_filters, [&](auto& entry) {
        const size_t column = table.snapshot().partition_columns()[entry.first];
        return entry.second.Passes(values[entry.first], table.columns()[column].type);
      });
    };
  }
  return scope.Work(context, scan_filter, has_join_filters && filters_data);
}

std::vector<std::string> FilteredColumns(const TableSource& table, const ScanRequest& request) {
  std::set<size_t> tested;
  for (const RowTest& test : request.tests) tested.insert(test.columns.begin(), test.columns.end());
  std::vector<std::string> names;
  for (size_t i = 0; const ScanColumn& column : request.columns) {
    if (tested.contains(i++) || !column.predicate.AllowsAll()) {
      names.push_back(table.columns()[column.column].name);
    }
  }
  return names;
}

bool HasJoinFilters(const duckdb::TableFunctionInitInput& input) {
  if (!input.op) return false;
  const auto& filters = input.op->Cast<duckdb::PhysicalTableScan>().dynamic_filters;
  return filters && filters->HasFilters();
}

// Runs when the joins above the scan have built their tables, so their filters are here too.
unique_ptr<duckdb::GlobalTableFunctionState> Start(ClientContext& context,
                                                   duckdb::TableFunctionInitInput& input) {
  const auto& data = input.bind_data->Cast<ScanData>();
  auto state = make_uniq<SharedState>();
  auto report = std::make_shared<ScanReport>();
  report->table = data.scope().table();
  state->report_number = data.query.AddReport(report);
  const ColumnTaker* const taker = data.query.taker.get();
  ScanRequest request(data.scope(), input.column_indexes, input.filters.get(), data.sieves,
                      taker != nullptr ? std::span(taker->columns()) : std::span<const size_t>());
  report->filtered_columns = FilteredColumns(*report->table, request);
  for (size_t i = 0; i < input.column_indexes.size(); ++i) state->outputs.push_back(i);
  if (!input.projection_ids.empty()) {
    state->outputs.assign(input.projection_ids.begin(), input.projection_ids.end());
  }
  for (size_t i = 0; taker == nullptr && i < state->outputs.size(); ++i) {
    const size_t column = request.columns[state->outputs[i]].column;
    if (data.checked_columns.contains(column)) {
      state->checks.push_back({i, report->table->columns()[column].name, data.claims.at(column)});
    }
  }
  if (taker != nullptr) state->outputs = std::move(request.taken);
  data.query.Guard([&] {
    ScanWork work = WorkFor(context, data.scope(), request, HasJoinFilters(input));
    state->tests = std::move(request.tests);
    state->queue =
        std::make_unique<SectionQueue>(std::move(request.columns), std::move(work), report,
                                       data.query.read_ahead_bytes, data.query.has_limit);
  });
  return state;
}

unique_ptr<duckdb::LocalTableFunctionState> StartThread(duckdb::ExecutionContext& context,
                                                        duckdb::TableFunctionInitInput& input,
                                                        duckdb::GlobalTableFunctionState* global) {
  auto& shared = global->Cast<SharedState>();
  auto state = make_uniq<ThreadState>();
  ++shared.scanning;
  const auto& data = input.bind_data->Cast<ScanData>();
  state->scanner = std::make_unique<SectionScanner>(
      context.client, *data.scope().table(), *shared.queue, shared.tests, shared.outputs,
      data.query.taker ? &data.query.taker->StartThread() : nullptr);
  return state;
}

void Check(std::span<const OutputCheck> checks, const DataChunk& output, idx_t rows) {
  for (const OutputCheck& check : checks) {
    if (check.claim.HoldsFor(output.data[check.output], rows)) continue;
    throw Error(ErrorCode::kCorruptFile,
                "Column '{}' has a value that the file's statistics rule out", check.name)
        .Remedy("If the values are right, copy them with CREATE TABLE ... AS SELECT *.");
  }
}

// A join by buckets has many scans, one after another, whose sieves must not pile up.
void EndThread(ThreadState& thread, SharedState& shared) {
  if (std::exchange(thread.has_ended, true) || --shared.scanning > 0) return;
  for (const RowTest& test : shared.tests) {
    if (test.sieve) test.sieve->Release();
  }
}

void Scan(ClientContext& /*context*/, duckdb::TableFunctionInput& input, DataChunk& output) {
  auto& thread = input.local_state->Cast<ThreadState>();
  SectionScanner& scanner = *thread.scanner;
  auto& shared = input.global_state->Cast<SharedState>();
  input.bind_data->Cast<ScanData>().query.Guard([&] {
    const idx_t rows = scanner.Next(output);
    output.SetChildCardinality(rows);
    if (rows == 0) return EndThread(thread, shared);
    shared.queue->report().table->Reading(scanner.split(),
                                          [&] { Check(shared.checks, output, rows); });
  });
}

}  // namespace

ScanScope* ScopeOf(const duckdb::LogicalGet& get) {
  return get.function.GetName() == kScanFunction ? &get.bind_data->Cast<ScanData>().scope()
                                                 : nullptr;
}

duckdb::LogicalGet* ScanUnder(duckdb::LogicalOperator& node) {
  using Kind = duckdb::LogicalOperatorType;
  if (node.type == Kind::LOGICAL_PROJECTION || node.type == Kind::LOGICAL_FILTER) {
    return ScanUnder(*node.children[0]);
  }
  const bool is_scan =
      node.type == Kind::LOGICAL_GET && ScopeOf(node.Cast<duckdb::LogicalGet>()) != nullptr;
  return is_scan ? &node.Cast<duckdb::LogicalGet>() : nullptr;
}

std::optional<size_t> ScannedColumn(const duckdb::Expression& key, duckdb::LogicalOperator& rows) {
  if (key.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
    // DuckDB packs both keys of a join into a narrower type, which keeps equal what was equal.
    const auto& call = key.Cast<duckdb::BoundFunctionExpression>();
    if (!call.Function().GetName().GetIdentifierName().starts_with("__internal_compress"))
      return {};
    return ScannedColumn(*call.GetChildren()[0], rows);
  }
  if (key.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return std::nullopt;
  const duckdb::ColumnBinding binding = key.Cast<duckdb::BoundColumnRefExpression>().Binding();
  if (rows.type == duckdb::LogicalOperatorType::LOGICAL_FILTER)
    return ScannedColumn(key, *rows.children[0]);
  if (rows.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION) {
    return ScannedColumn(*rows.expressions.at(binding.column_index), *rows.children[0]);
  }
  return rows.Cast<duckdb::LogicalGet>().GetColumnIndex(binding).GetPrimaryIndex();
}

void SetScope(duckdb::LogicalGet& get, std::shared_ptr<ScanScope> scope) {
  auto& data = get.bind_data->Cast<ScanData>();
  data.number = data.query.scopes.size();
  data.query.scopes.push_back(std::move(scope));
}

void AddSieve(duckdb::LogicalGet& get, RowTest sieve) {
  get.bind_data->Cast<ScanData>().sieves.push_back(std::move(sieve));
}

void CheckClaim(duckdb::LogicalGet& get, size_t column) {
  auto& data = get.bind_data->Cast<ScanData>();
  if (data.claims.contains(column)) data.checked_columns.insert(column);
}

duckdb::TableFunction ScanFunction() {
  duckdb::TableFunction function(kScanFunction, {duckdb::LogicalType::INTEGER}, Scan, Bind, Start,
                                 StartThread);
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  function.pushdown_complex_filter = Narrow;
  function.pushdown_expression = [](ClientContext&, const duckdb::LogicalGet&,
                                    duckdb::Expression&) { return true; };
  function.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<FunctionData>) {
    return duckdb::virtual_column_map_t{
        {duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BLOB)}};
  };
  function.cardinality = [](ClientContext& context, const FunctionData* bind_data) {
    const auto& data = bind_data->Cast<ScanData>();
    return make_uniq<duckdb::NodeStatistics>(
        data.query.Guard([&] { return data.EstimateRows(context); }));
  };
  function.statistics = [](ClientContext& context, const FunctionData* bind_data,
                           duckdb::column_t column) -> unique_ptr<duckdb::BaseStatistics> {
    const auto& data = bind_data->Cast<ScanData>();
    // DuckDB asks for every column of any query, which takes long on a wide table.
    if (!data.query.has_join && !data.query.wants_statistics) return nullptr;
    if (duckdb::IsVirtualColumn(column)) return nullptr;
    return data.query.Guard([&] {
      const idx_t rows = data.EstimateRows(context);
      auto known = data.scope().Statistics(context, column);
      if (!known) return known;
      if (known->GetDistinctCount() > rows) known->SetDistinctCount(rows);
      data.claims[column].Add(*known);
      return known;
    });
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadState>().scanner->ordinal());
  };
  function.table_scan_progress = [](ClientContext&, const FunctionData*,
                                    const duckdb::GlobalTableFunctionState* state) {
    return 100 * state->Cast<SharedState>().queue->FractionTaken();
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    duckdb::InsertionOrderPreservingMap<std::string> details;
    details[kTableDetail] = input.bind_data->Cast<ScanData>().scope().table()->name();
    return details;
  };
  function.get_metrics = [](duckdb::TableFunctionGetMetricsInput& input) {
    input.operator_metrics.AddExtraInfo(
        kReportDetail, std::to_string(input.global_state->Cast<SharedState>().report_number));
  };
  function.serialize = [](duckdb::Serializer& out, const duckdb::optional_ptr<FunctionData> data,
                          const duckdb::BoundTableFunction&) {
    out.WriteProperty<idx_t>(kScopeField, "scope", data->Cast<ScanData>().number);
  };
  function.deserialize = [](duckdb::Deserializer& in,
                            duckdb::BoundTableFunction&) -> unique_ptr<FunctionData> {
    return make_uniq<ScanData>(QueryState::Of(in.Get<ClientContext&>()),
                               in.ReadProperty<idx_t>(kScopeField, "scope"));
  };
  return function;
}

}  // namespace skep
