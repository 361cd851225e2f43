// Operators that need all rows with equal keys in one place: aggregates, windows, set operations.
#include <algorithm>

#include "analyzer/analysis.h"
#include "cluster/cutter.h"
#include "plan/partial_totals.h"

namespace skep::cluster {
namespace {

// Below this many bytes of partial results from each task, a further stage costs more than it
// saves.
constexpr double kShareOfBroadcastGathered = 1.0 / 64;

// Whether a value that comes again changes nothing.
bool IgnoresRepeats(const plan::Total& total) {
  return !total.inputs.empty() &&
         (total.distinct || total.accumulator == Accumulator::kSetOfValues ||
          total.accumulator == Accumulator::kDistinctHashes);
}

bool HasState(const plan::Total& total) {
  using enum Accumulator;
  return total.accumulator == kVariancePopulation || total.accumulator == kVarianceSample ||
         (total.accumulator == kSum &&
          total.inputs[0]->type.precision() > Type::kMaxShortPrecision);
}

bool Counts(const plan::Total& total) {
  return total.accumulator == Accumulator::kCountRows || total.accumulator == Accumulator::kCount;
}

// Whether it can be had from its results for parts of the rows, if those share no DISTINCT value.
bool Merges(const plan::Total& total) {
  using enum Accumulator;
  const Accumulator kind = total.accumulator;
  return Counts(total) || HasState(total) || kind == kSum || kind == kMin || kind == kMax;
}

// The keys that rows must agree on to be in one group of any grouping set.
Expressions CommonKeys(const plan::Aggregate& aggregate) {
  Expressions keys;
  for (size_t key = 0; key < aggregate.keys.size(); ++key) {
    const auto has_key = [&](const auto& set) { return std::ranges::count(set, key) > 0; };
    if (std::ranges::all_of(aggregate.grouping_sets, has_key)) keys.push_back(aggregate.keys[key]);
  }
  return keys;
}

bool AreSame(const Expressions& left, const Expressions& right) {
  return std::ranges::equal(left, right,
                            [](auto& a, auto& b) { return plan::SameExpression(*a, *b); });
}

}  // namespace

Part Cutter::PlaceAggregate(const plan::Node& node, Part input) {
  const auto& aggregate = std::get<plan::Aggregate>(node.op);
  const std::vector<plan::Total>& totals = aggregate.totals;
  if (IsGroupedBy(input, CommonKeys(aggregate))) return Apply(node, input);
  if (!std::ranges::all_of(totals,
                           [](auto& total) { return Merges(total) || IgnoresRepeats(total); })) {
    return Apply(node, GroupedBy(input, CommonKeys(aggregate)));
  }
  // count(DISTINCT x) of all rows: the values are divided among tasks, whose counts then add up.
  const auto is_of_first = [&](const plan::Total& total) {
    return total.distinct && Merges(total) && total.inputs.size() == 1 &&
           AreSame(total.inputs, totals[0].inputs);
  };
  if (!aggregate.keys.empty() || !std::ranges::all_of(totals, is_of_first))
    return AggregateInSteps(node, input);
  const Columns values = {columns_.For(*totals[0].inputs[0])};
  plan::Aggregate plain = aggregate;
  for (plan::Total& total : plain.totals) {
    total.distinct = false;
    total.inputs = References(values);
  }
  input = PlaceAggregate({plan::Aggregate{.keys = totals[0].inputs}, {}, values}, input);
  return PlaceUnary({plain, {}, node.columns}, input);
}

// Each task groups its own rows first, by the keys and by the inputs of DISTINCT totals.
Part Cutter::AggregateInSteps(const plan::Node& node, Part input) {
  plan::Aggregate last = std::get<plan::Aggregate>(node.op);
  plan::Aggregate first;
  Columns key_columns;
  const auto make_key = [&](ExpressionPtr& value) {
    first.keys.push_back(value);
    value = plan::Reference(key_columns.emplace_back(columns_.For(*value)));
  };
  std::ranges::for_each(last.keys, make_key);
  Columns total_columns;
  Columns last_columns = node.columns;
  Expressions results = References(node.columns);
  const CallContext context{.settings = &settings_};
  const ExpressionBuilder build(context);
  for (size_t i = 0; i < last.totals.size(); ++i) {
    plan::Total& total = last.totals[i];
    if (IgnoresRepeats(total)) {
      std::ranges::for_each(total.inputs, make_key);
      continue;
    }
    plan::Column& column = last_columns[last.keys.size() + i];
    first.totals.push_back(total);
    total_columns.push_back(
        columns_.New(HasState(total) ? TypeKind::kBinary : column.type, column.name));
    if (HasState(total)) {
      first.totals.back().name += plan::kGivesState;
      total.name += plan::kTakesStates;
    } else if (Counts(total)) {
      total.accumulator = Accumulator::kSum;
      column = columns_.New(Type::Decimal(Type::kMaxPrecision, 0), column.name);
      results[last.keys.size() + i] =
          build.Coalesce({build.Cast(plan::Reference(column), TypeKind::kBigInt),
                          ExpressionBuilder::Integer(0, TypeKind::kBigInt)});
    }
    total.inputs = {plan::Reference(total_columns.back())};
  }
  Part part = Apply({first, {}, Joined(key_columns, total_columns)}, input);
  const bool is_little = part.bytes() <= broadcast_bytes_ * kShareOfBroadcastGathered;
  part = Apply({last, {}, last_columns},
               is_little ? Gathered(part) : GroupedBy(part, CommonKeys(last)));
  if (IdsOf(last_columns) == IdsOf(node.columns)) return part;
  return Apply({plan::Project{results}, {}, node.columns}, part);
}

// Calls with fewer partition keys go first, as their shuffle may serve the others too.
Part Cutter::PlaceWindow(const plan::Node& node, Part input) {
  const std::vector<plan::WindowCall>& calls = std::get<plan::Window>(node.op).calls;
  std::vector<plan::Node> steps;
  const auto keys_of = [](const plan::Node& step) {
    return std::get<plan::Window>(step.op).calls[0].partition_by;
  };
  for (size_t i = 0; i < calls.size(); ++i) {
    auto step = std::ranges::find_if(
        steps, [&](auto& one) { return AreSame(keys_of(one), calls[i].partition_by); });
    if (step == steps.end()) step = steps.insert(step, {plan::Window()});
    std::get<plan::Window>(step->op).calls.push_back(calls[i]);
    step->columns.push_back(node.columns[node.columns.size() - calls.size() + i]);
  }
  // With no keys at all, the size wraps around, and the step comes last.
  std::ranges::stable_sort(steps, {},
                           [&](const plan::Node& step) { return keys_of(step).size() - 1; });
  for (const plan::Node& step : steps) input = Apply(step, GroupedBy(input, keys_of(step)));
  return input;
}

Part Cutter::Distinct(Part part) {
  return PlaceUnary({plan::Aggregate{.keys = References(part.columns)}, {}, part.columns}, part);
}

Part Cutter::PlaceSetOperation(const plan::Node& node, const plan::SetOperation& operation) {
  std::vector<Part> parts;
  for (const NodePtr& input : node.inputs) parts.push_back(Place(input));
  const Part& largest = *std::ranges::max_element(
      parts, {}, [](const Part& one) { return std::pair(one.is_divided, one.bytes()); });
  Part whole{.columns = node.columns, .rows = 0};
  whole.is_divided = largest.is_divided && std::ranges::all_of(parts, [&](const Part& one) {
                       return one.is_divided || MayCopy(one, largest);
                     });
  const bool is_union = operation.kind == plan::SetOperation::Kind::kUnion;
  std::vector<NodePtr> inputs;
  for (Part& part : parts) {
    const Columns columns = part.columns;
    if (!whole.is_divided) {
      part = Gathered(part);
    } else if (!is_union) {
      if (!operation.all)
        part = Apply({plan::Aggregate{.keys = References(columns)}, {}, columns}, part);
      part = Shuffled(part, References(columns));
    } else if (!part.is_divided) {
      part = Shuffled(part, {});
    }
    if (is_union || inputs.empty()) whole.rows += part.rows;
    whole.read_bytes += part.read_bytes;
    inputs.push_back(Select(part.node, columns));
  }
  for (size_t i = 0; i < node.columns.size(); ++i) {
    if (whole.is_divided && !is_union) whole.spread.keys.push_back({node.columns[i].id});
  }
  const bool needs_grouping = whole.is_divided && is_union && !operation.all;
  whole.node = plan::MakeNode(plan::SetOperation{operation.kind, operation.all || needs_grouping},
                              std::move(inputs), node.columns);
  return needs_grouping ? Distinct(whole) : whole;
}

}  // namespace skep::cluster
