#include "cluster/cutter.h"

#include <algorithm>
#include <numeric>

#include "analyzer/analysis.h"
#include "cluster/plan_traits.h"
#include "cluster/rewrites.h"
#include "cluster/slot.h"
#include "cluster/table_shares.h"
#include "common/variants.h"
#include "plan/scan.h"

namespace skep::cluster {
namespace {

constexpr int64_t kSmallBytes = int64_t{16} << 20;
constexpr int64_t kBroadcastBytes = int64_t{64} << 20;
constexpr double kElementsPerArray = 4;
// With so many times the rows that a LIMIT wants, one process finds them in the first few files.
constexpr double kPlentyOfRows = 100;

// Which of the table's bytes it takes depends on how the engine has moved the conditions.
bool HasSizeSample(const plan::Node& plan) {
  bool found = false;
  ForEachNode(plan, [&](const plan::Node& node) {
    const auto* scan = std::get_if<plan::Scan>(&node.op);
    found |= scan != nullptr && scan->sample &&
             std::holds_alternative<plan::SizeSample>(scan->sample->kind);
  });
  return found;
}

double BytesRead(const ListedFiles& files, double share_of_columns) {
  double bytes = 0;
  for (const Split& split : files.splits) {
    const FileFormat* format = split.layout->format;
    const bool is_columnar = format == &OrcFormat() || format == &ParquetFormat();
    bytes += static_cast<double>(split.file.size) * (is_columnar ? share_of_columns : 1);
  }
  return bytes;
}

// What the names of all the files claim.
Spread SpreadOf(const ListedFiles& files, const Columns& columns, size_t slot) {
  Spread spread{.slots = {slot}};
  for (const Split& split : files.splits) {
    if (!split.bucketing) return {};
    if (!spread.buckets) spread.buckets = *split.bucketing;
    if (split.bucketing->columns != spread.buckets->columns) return {};
    spread.buckets->count = std::gcd(spread.buckets->count, split.bucketing->count);
  }
  if (!spread.buckets) return {};
  for (const size_t column : spread.buckets->columns) spread.keys.push_back({columns[column].id});
  return spread;
}

// The spread of rows whose leading columns have these values.
Spread Through(Spread spread, const Expressions& values, const Columns& columns) {
  for (ColumnSet& key : spread.keys) {
    ColumnSet kept;
    for (size_t i = 0; i < values.size(); ++i) {
      const auto column = BareColumn(*values[i]);
      if (column && key.contains(*column)) kept.insert(columns[i].id);
    }
    if (kept.empty()) return {};
    key = std::move(kept);
  }
  return spread;
}

// If it only filters and projects one slot.
std::optional<size_t> OnlySlot(const plan::Node& node) {
  if (IsAnyOf<plan::Filter, plan::Project>(node.op) && ChildrenOf(node).size() == 1)
    return OnlySlot(*node.inputs[0]);
  return SlotOf(node);
}

}  // namespace

int64_t SmallBytes(const Settings& settings) {
  return settings.GetBytes("skep.cluster.small.size", kSmallBytes);
}

std::optional<StagedPlan> Cut(const NodePtr& plan, const Settings& settings, Surveyor& surveyor,
                              const Surroundings& surroundings) {
  const auto holds = HoldTablesStill(*plan);
  if (holds.empty() || HasSizeSample(*plan)) return std::nullopt;
  ColumnMaker columns(*plan);
  const NodePtr rewritten = PruneColumns(PushFilters(InlineSharedQueries(plan, columns)));
  return Cutter(settings, surveyor, surroundings, columns).Cut(rewritten);
}

Cutter::Cutter(const Settings& settings, Surveyor& surveyor, const Surroundings& surroundings,
               ColumnMaker& columns)
    : settings_(settings),
      surveyor_(surveyor),
      surroundings_(surroundings),
      columns_(columns),
      small_bytes_(static_cast<double>(SmallBytes(settings))),
      broadcast_bytes_(
          static_cast<double>(settings.GetBytes("skep.cluster.broadcast.size", kBroadcastBytes))) {}

std::optional<StagedPlan> Cutter::Cut(const NodePtr& plan) {
  ForEachNode(*plan, [&](const plan::Node& node) { has_local_code_ |= !CanTravel(node.op); });
  PlaceRoot(plan);
  if (std::ranges::all_of(staged_.stages, [](const Stage& stage) { return stage.tasks == 0; }))
    return std::nullopt;
  CountTasks();
  return std::move(staged_);
}

void Cutter::PlaceRoot(const NodePtr& plan) {
  // A table's SORTED BY, which is the last step of its rows, holds for each bucket by itself.
  const auto* sort = std::get_if<plan::Sort>(&plan->op);
  const bool may_be_tables = sort != nullptr && !sort->limit;
  Part part = Place(may_be_tables ? plan->inputs[0] : plan);
  std::optional<WriteOrder> order = part.is_divided ? surroundings_.share_write() : std::nullopt;
  if (!order || (may_be_tables && order->table.storage.sort_columns.empty())) {
    part = may_be_tables ? PlaceUnary(*plan, part) : part;
    return staged_.stages.push_back({.plan = Select(Gathered(part).node, plan->columns)});
  }
  if (order->HasBuckets()) {
    const Storage& storage = order->table.storage;
    Expressions keys;
    for (const std::string& name : storage.bucket_columns) {
      keys.push_back(plan::Reference(plan->columns[FindField(storage.columns, name).value_or(0)]));
    }
    part = Shuffled(part, keys, {{BucketingVersion(order->table), storage.bucket_count}});
  }
  if (may_be_tables) part = Apply(*plan, part);
  staged_.stages.push_back(
      {.plan = Select(part.node, plan->columns), .tasks = 1, .output = Stage::Output::kWritten});
  staged_.write = std::move(order);
}

// All shuffles have as many partitions as the largest scan has tasks, so any two can be joined.
void Cutter::CountTasks() {
  size_t partitions = 1;
  std::vector<Stage*> readers;
  for (Stage& stage : staged_.stages) {
    if (stage.tasks == 0) continue;
    double bytes = 0;
    size_t most_tasks = 1;
    for (const size_t slot : SlotsIn(*stage.plan)) {
      const Source& source = staged_.sources[slot];
      if (source.stage && staged_.stages[*source.stage].output == Stage::Output::kShuffled)
        readers.push_back(&stage);
      if (!source.is_divided) continue;
      bytes += source.read_bytes;
      most_tasks = std::max(most_tasks, source.buckets > 0 ? source.buckets : SIZE_MAX);
    }
    if (bytes == 0) continue;
    partitions = std::max(partitions, TasksFor(bytes));
    stage.tasks = std::min(most_tasks, TasksFor(bytes));
  }
  for (Stage* stage : readers) stage->tasks = partitions;
  for (Stage& stage : staged_.stages) {
    if (stage.output == Stage::Output::kShuffled) stage.partitioning.partitions = partitions;
  }
}

Part Cutter::Place(const NodePtr& node) {
  Part part;
  const auto* join = std::get_if<plan::Join>(&node->op);
  if (const auto* filter = std::get_if<plan::Filter>(&node->op)) {
    part = std::holds_alternative<plan::Scan>(node->inputs[0]->op) ? PlaceScan(*node)
                                                                   : PlaceFilter(*node, *filter);
  } else if (const auto* shared = std::get_if<plan::SharedQuery>(&node->op)) {
    part = PlaceShared(*node, *shared);
  } else if (const auto* values = std::get_if<plan::Values>(&node->op)) {
    part.node =
        MapChildren(*node, [&](const NodePtr& subquery) { return PlaceWholly(subquery, part); });
    part.rows = static_cast<double>(values->rows.size());
  } else if (const auto* operation = std::get_if<plan::SetOperation>(&node->op)) {
    part = PlaceSetOperation(*node, *operation);
  } else if (join != nullptr && join->kind == plan::Join::Kind::kInner) {
    part = PlaceInnerJoins(*node);
  } else if (join != nullptr) {
    Part left = Place(node->inputs[0]);
    part = Join(join->kind, std::move(left), Place(node->inputs[1]), Conjuncts(join->condition));
  } else {
    part = PlaceUnary(*node, Place(node->inputs[0]));
  }
  part.columns = node->columns;
  return part;
}

Part Cutter::PlaceScan(const plan::Node& filter) {
  const plan::Node& scan = *filter.inputs[0];
  const auto& table = std::get<plan::Scan>(scan.op);
  const Expressions conditions = Conjuncts(std::get<plan::Filter>(filter.op).condition);
  ColumnSet used = ColumnsUsed(conditions);
  used.merge(IdsOf(filter.columns));
  std::vector<size_t> positions;
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    if (used.contains(scan.columns[i].id)) positions.push_back(i);
  }
  ScanSurvey survey = surveyor_.Survey(filter, positions);
  for (size_t i = 0; i < positions.size(); ++i) {
    estimates_.NoteScanned(scan.columns[positions[i]], survey.columns[i], survey.rows);
  }

  const size_t slot = staged_.sources.size();
  tables_.emplace(slot, table);
  Source& source = staged_.sources.emplace_back();
  source.files = FilesOf(table, std::move(survey.splits));
  const Columns stored(scan.columns.begin(),
                       scan.columns.begin() + std::ssize(source.files.schema));
  source.read_bytes =
      BytesRead(source.files, BytesPerRow(Among(stored, used)) / BytesPerRow(stored));
  source.is_divided = source.read_bytes > small_bytes_ && !IsPrivate(slot);
  return {.node = Filtered(ScanOfSlot(scan, slot), conditions),
          .is_divided = source.is_divided,
          .spread = source.is_divided ? SpreadOf(source.files, scan.columns, slot) : Spread(),
          .rows = std::max(1.0, survey.rows * estimates_.Passing(conditions)),
          .read_bytes = source.read_bytes};
}

bool Cutter::IsPrivate(size_t slot) {
  const Source& source = staged_.sources[slot];
  return !source.stage && (!CanTravel(source.files) || surroundings_.is_private(tables_.at(slot)));
}

Part Cutter::PlaceShared(const plan::Node& node, const plan::SharedQuery& shared) {
  auto found = shared_.find(shared.query.get());
  if (found == shared_.end())
    found = shared_.emplace(shared.query.get(), Finished(Place(shared.query))).first;
  Part part = found->second;
  for (size_t i = 0; i < node.columns.size(); ++i) {
    estimates_.NoteComputed(node.columns[i], plan::Reference(part.columns[i]));
  }
  part.node = plan::MakeNode(part.node->op, {}, node.columns);
  return part;
}

// A condition with a subquery is a step of its own, since each may want the rows in another place.
Part Cutter::PlaceFilter(const plan::Node& node, const plan::Filter& filter) {
  Part part = Place(node.inputs[0]);
  const auto apply = [&](const Expressions& conditions) {
    if (conditions.empty()) return;
    part = PlaceUnary({plan::Filter{ExpressionBuilder::And(conditions)}, {}, part.columns}, part);
  };
  Expressions simple = Conjuncts(filter.condition);
  Expressions nested;
  std::ranges::copy_if(simple, std::back_inserter(nested), HasSubquery);
  std::erase_if(simple, HasSubquery);
  apply(simple);
  for (const ExpressionPtr& condition : nested) {
    const bool is_in = condition->kind == plan::ExpressionKind::kAnySubquery &&
                       condition->comparison == plan::Comparison::kEqual &&
                       IsPlain(condition->children[0]) &&
                       OuterColumns(*condition->subquery).empty();
    if (!is_in) {
      apply({condition});
      continue;
    }
    const ExpressionPtr equal = MakeExpression(
        {.kind = plan::ExpressionKind::kCompare,
         .type = TypeKind::kBoolean,
         .children = {condition->children[0], plan::Reference(condition->subquery->columns[0])}});
    part = Join(plan::Join::Kind::kSemi, part, Place(condition->subquery), {equal});
  }
  return part;
}

Part Cutter::PlaceUnary(plan::Node node, Part input) {
  const auto* project = std::get_if<plan::Project>(&node.op);
  PlaceSubqueries(node.op, input);
  // A user's function above DISTRIBUTE BY sees rows in turn only if that is in its own stage.
  if (!CanTravel(node.op) || (project != nullptr && project->distributed && has_local_code_))
    input = Gathered(input);
  if (!input.is_divided) return Apply(node, input);
  if (std::holds_alternative<plan::Aggregate>(node.op)) return PlaceAggregate(node, input);
  if (std::holds_alternative<plan::Window>(node.op)) return PlaceWindow(node, input);
  if (const auto* sort = std::get_if<plan::Sort>(&node.op)) return PlaceSort(node, *sort, input);
  return Apply(node, input);
}

Part Cutter::PlaceSort(const plan::Node& node, const plan::Sort& sort, Part input) {
  if (sort.limit && std::ranges::all_of(sort.keys, IsPlain, &plan::SortKey::expression)) {
    const int64_t wanted = *sort.limit + std::min(sort.offset, INT64_MAX - *sort.limit);
    const std::optional<size_t> slot = OnlySlot(*input.node);
    if (sort.keys.empty() && slot && !staged_.sources[*slot].stage &&
        input.rows > kPlentyOfRows * static_cast<double>(wanted)) {
      staged_.sources[*slot].is_divided = input.is_divided = false;
      input.spread = {};
    } else {
      input = Apply({plan::Sort{sort.keys, wanted}, {}, input.columns}, input);
    }
  }
  return Apply(node, Gathered(input));
}

Part Cutter::Apply(const plan::Node& node, Part input) {
  Part part = input;
  part.columns = node.columns;
  if (const auto* filter = std::get_if<plan::Filter>(&node.op)) {
    part.rows *= estimates_.Passing(Conjuncts(filter->condition));
  } else if (const auto* project = std::get_if<plan::Project>(&node.op)) {
    for (size_t i = 0; i < node.columns.size(); ++i)
      estimates_.NoteComputed(node.columns[i], project->expressions[i]);
    part.spread = Through(input.spread, project->expressions, node.columns);
  } else if (const auto* aggregate = std::get_if<plan::Aggregate>(&node.op)) {
    part.rows = estimates_.Groups(aggregate->keys, input.rows);
    for (size_t i = 0; i < aggregate->keys.size(); ++i)
      estimates_.NoteComputed(node.columns[i], aggregate->keys[i]);
    part.spread = aggregate->grouping_sets.empty()
                      ? Through(input.spread, aggregate->keys, node.columns)
                      : Spread();
  } else if (const auto* sort = std::get_if<plan::Sort>(&node.op)) {
    part.rows = std::min(part.rows, static_cast<double>(sort->limit.value_or(INT64_MAX)));
  } else if (IsAnyOf<plan::Window, plan::Unnest>(node.op)) {
    const auto* window = std::get_if<plan::Window>(&node.op);
    const auto added = static_cast<ptrdiff_t>(window != nullptr ? window->calls.size() : 1);
    input.node = Select(input.node, input.columns);
    part.columns = Joined(input.columns, {node.columns.end() - added, node.columns.end()});
    if (window == nullptr) part.rows *= kElementsPerArray;
  } else {
    input.node = Select(input.node, input.columns);
  }
  part.node = plan::MakeNode(node.op, {input.node}, part.columns);
  part.rows = std::max(part.rows, 1.0);
  return part;
}

plan::Column Cutter::Extend(Part& part, const ExpressionPtr& value) {
  if (const auto id = BareColumn(*value)) return Among(part.columns, {*id}).at(0);
  plan::Project project{References(part.columns)};
  project.expressions.push_back(value);
  part = Apply({project, {}, Joined(part.columns, {columns_.For(*value)})}, part);
  return part.columns.back();
}

}  // namespace skep::cluster
