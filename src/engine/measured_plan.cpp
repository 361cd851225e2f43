#include "engine/measured_plan.h"

#include <fmt/ranges.h>

#include <duckdb/main/profiler/profiling_node.hpp>
#include <set>

#include "engine/scan/scan_function.h"
#include "engine/scan/scan_report.h"
#include "types/number_text.h"

namespace skep {
namespace {

using duckdb::OperatorMetrics;
using duckdb::ProfilingNode;
using Operator = duckdb::PhysicalOperatorType;

std::string_view Detail(const OperatorMetrics& metrics, const std::string& key) {
  const auto& details = metrics.GetExtraInfo();
  const auto found = details.find(key);
  return found == details.end() ? std::string_view() : found->second;
}

// HASH_JOIN becomes "hash join".
std::string AsWords(std::string_view name) {
  std::string words = ToLower(name);
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string Capitalized(const std::string& text) {
  return text.empty() ? text : ToUpper(text.substr(0, 1)) + text.substr(1);
}

std::string ReadAndSkipped(std::string_view what, int64_t read, std::optional<int64_t> total) {
  const std::string text = fmt::format("{} read {}", what, read);
  return total ? fmt::format("{}, skipped {}", text, std::max<int64_t>(*total - read, 0)) : text;
}

// These two pass rows on without counting them.
idx_t RowsOf(const ProfilingNode& node) {
  const OperatorMetrics& metrics = node.GetOperatorMetrics();
  if (metrics.operator_type == Operator::CTE) return RowsOf(*node.children.back());
  if (metrics.operator_type != Operator::UNION) return metrics.elements_returned;
  idx_t rows = 0;
  for (const auto& child : node.children) rows += RowsOf(*child);
  return rows;
}

class Describer {
 public:
  explicit Describer(const QueryState& state) : state_(state) {}

  std::vector<std::string> lines;

  // A projection has no line of its own; its time counts for the operator below it.
  void Add(const ProfilingNode& node, size_t depth, double seconds_above = 0) {
    const OperatorMetrics& metrics = node.GetOperatorMetrics();
    const double seconds = seconds_above + metrics.time;
    const Operator type = metrics.operator_type;
    if ((type == Operator::PROJECTION || type == Operator::RESULT_COLLECTOR) &&
        node.children.size() == 1) {
      Add(*node.children[0], depth, seconds);
      return;
    }
    const std::string indent(2 * depth, ' ');
    const std::string_view expected = Detail(metrics, "__estimated_cardinality__");
    lines.push_back(fmt::format(
        "{}{}: rows {}{}, {:.3f} s", indent, Title(metrics), RowsOf(node),
        expected.empty() || expected == "0" ? "" : fmt::format(" (expected {})", expected),
        seconds));
    if (const auto number = ParseInteger(Detail(metrics, kReportDetail))) {
      lines.push_back(indent + "  " + Describe(*state_.reports().at(*number)));
    }
    for (const auto& child : node.children) Add(*child, depth + 1);
  }

 private:
  struct TableSize {
    std::optional<int64_t> partitions;
    std::optional<int64_t> files;
  };

  std::string Title(const OperatorMetrics& metrics) const {
    switch (metrics.operator_type) {
      case Operator::TABLE_SCAN:
        return ScanTitle(metrics);
      case Operator::HASH_GROUP_BY:
      case Operator::PERFECT_HASH_GROUP_BY:
        return "Group";
      case Operator::EXTENSION:  // ArrayGrouping is the only one
        return "Group in arrays";
      case Operator::UNGROUPED_AGGREGATE:
        return state_.taker ? "Aggregate in the scan" : "Aggregate";
      case Operator::ORDER_BY:
        return "Sort";
      case Operator::TOP_N:
        return "Sort with a limit";
      case Operator::STREAMING_LIMIT:
        return "Limit";
      case Operator::STREAMING_WINDOW:
        return "Window";
      case Operator::UNNEST:
        return "Generate";
      case Operator::CTE:
        return "With";
      case Operator::CTE_SCAN:
        return "Rows of a shared query";
      case Operator::LEFT_DELIM_JOIN:
      case Operator::RIGHT_DELIM_JOIN:
        return "Correlated subquery";
      case Operator::DELIM_SCAN:
        return "Values of the outer query";
      case Operator::COLUMN_DATA_SCAN:
      case Operator::EXPRESSION_SCAN:
      case Operator::DUMMY_SCAN:
        return "Values";
      default:
        break;
    }
    const std::string_view join = Detail(metrics, "Join Type");
    if (join.empty()) return Capitalized(AsWords(metrics.name));
    return fmt::format("{} {}{}", Capitalized(AsWords(join)), AsWords(metrics.name),
                       ColumnsIn(Detail(metrics, "Conditions")));
  }

  std::string ScanTitle(const OperatorMetrics& metrics) const {
    std::string title = fmt::format("Scan {}", Detail(metrics, kTableDetail));
    const auto number = ParseInteger(Detail(metrics, kReportDetail));
    if (!number) return title + ", not needed";
    const std::vector<std::string>& filtered = state_.reports().at(*number)->filtered_columns;
    if (!filtered.empty()) title += fmt::format(", filtered by {}", fmt::join(filtered, ", "));
    return title;
  }

  // DuckDB's text of a condition has column n as cn, among calls and constants that are numbers
  // too.
  std::string ColumnsIn(std::string_view condition) const {
    constexpr std::string_view kWordBytes = "abcdefghijklmnopqrstuvwxyz_0123456789";
    std::vector<std::string_view> names;
    while (!condition.empty()) {
      const std::string_view word = condition.substr(0, condition.find_first_not_of(kWordBytes));
      condition.remove_prefix(std::max<size_t>(word.size(), 1));
      const auto id =
          word.starts_with('c') ? ParseIntegerAs<plan::ColumnId>(word.substr(1)) : std::nullopt;
      const auto found = id ? state_.column_names.find(*id) : state_.column_names.end();
      if (found != state_.column_names.end() && std::ranges::count(names, found->second) == 0) {
        names.push_back(found->second);
      }
    }
    return names.empty() ? "" : fmt::format(" on {}", fmt::join(names, ", "));
  }

  const TableSize& SizeOf(const Snapshot& snapshot) {
    const auto [entry, added] = sizes_.try_emplace(&snapshot);
    if (!added) return entry->second;
    try {
      const std::vector<Split> splits = snapshot.Splits({});
      std::set<Row> partitions;
      for (const Split& split : splits) {
        if (split.partition_values) partitions.insert(*split.partition_values);
      }
      entry->second = {std::ssize(partitions), std::ssize(splits)};
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the query did not need what failed.
    }
    return entry->second;
  }

  std::string Describe(const ScanReport& report) {
    const Snapshot& snapshot = report.table->snapshot();
    const TableSize& size = SizeOf(snapshot);
    std::vector<std::string> parts;
    if (!snapshot.partition_columns().empty()) {
      std::set<Row> partitions;
      for (const auto& values : report.partitions) partitions.insert(*values);
      parts.push_back(ReadAndSkipped("partitions", std::ssize(partitions), size.partitions));
    }
    parts.push_back(ReadAndSkipped("files", report.files, size.files));
    parts.push_back(ReadAndSkipped("sections", report.sections_read,
                                   report.sections_read + report.sections_skipped));
    parts.push_back(fmt::format("rows examined {}", report.rows_decoded.load()));
    if (const int64_t chunks = report.cached_chunks; chunks > 0) {
      parts.push_back(fmt::format("column chunks from the cache {}", chunks));
    }
    return fmt::format("{}", fmt::join(parts, "; "));
  }

  const QueryState& state_;
  std::map<const Snapshot*, TableSize> sizes_;
};

}  // namespace

std::vector<std::string> DescribeMeasuredPlan(const ProfilingNode& root, const QueryState& state) {
  Describer describer(state);
  describer.Add(root, 0);
  return std::move(describer.lines);
}

}  // namespace skep
