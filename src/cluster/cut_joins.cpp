// The order of joins, and where each finds its two sides.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/analysis.h"
#include "cluster/cutter.h"
#include "cluster/plan_traits.h"

namespace skep::cluster {
namespace {

using Kind = plan::Join::Kind;

// A broadcast also passes through the coordinator, which costs as much as this many more tasks.
constexpr double kTasksPerGathering = 2;
constexpr double kLargestUsefulShare = 0.5;

void Flatten(const NodePtr& node, std::vector<NodePtr>& relations, Expressions& conditions) {
  const auto* join = std::get_if<plan::Join>(&node->op);
  if (join == nullptr || join->kind != Kind::kInner) return relations.push_back(node);
  for (const NodePtr& input : node->inputs) Flatten(input, relations, conditions);
  std::ranges::copy(Conjuncts(join->condition), std::back_inserter(conditions));
}

JoinKeys Swapped(JoinKeys keys) {
  for (JoinKey& key : keys) std::swap(key.left, key.right);
  return keys;
}

Expressions Sides(const JoinKeys& keys, ExpressionPtr JoinKey::* side) {
  Expressions values;
  for (const JoinKey& key : keys) values.push_back(key.*side);
  return values;
}

bool IsIn(const ExpressionPtr& value, const ColumnSet& columns) {
  const auto column = BareColumn(*value);
  return column && columns.contains(*column);
}

// The keys by whose left sides the rows have been shuffled, in that order. None if they have not.
JoinKeys KeysOfShuffle(const Spread& spread, const JoinKeys& keys) {
  JoinKeys used;
  for (const ColumnSet& columns : spread.keys) {
    const auto key =
        std::ranges::find_if(keys, [&](const JoinKey& one) { return IsIn(one.left, columns); });
    if (spread.buckets || key == keys.end()) return {};
    used.push_back(*key);
  }
  return used;
}

void AddEqualColumns(const JoinKeys& keys, Spread& spread) {
  for (ColumnSet& columns : spread.keys) {
    for (const JoinKey& key : keys) {
      const auto other = BareColumn(*key.right);
      if (other && IsIn(key.left, columns)) columns.insert(*other);
    }
  }
}

}  // namespace

// Always the two connected relations whose join is smallest. DuckDB may reorder a stage's joins.
Part Cutter::PlaceInnerJoins(const plan::Node& top) {
  std::vector<NodePtr> relations;
  Expressions conditions;
  Flatten(std::make_shared<plan::Node>(top), relations, conditions);
  std::vector<Part> parts;
  for (const NodePtr& relation : relations) parts.push_back(Place(relation));
  while (parts.size() > 1) {
    std::ranges::stable_sort(parts, {}, &Part::rows);
    std::map<plan::ColumnId, size_t> owners;
    for (size_t i = 0; i < parts.size(); ++i) {
      for (const plan::Column& column : parts[i].columns) owners[column.id] = i;
    }
    // Two that nothing connects are joined only if there are no others.
    std::map<std::set<size_t>, Expressions> pairs = {{{0, 1}, {}}};
    for (const ExpressionPtr& condition : conditions) {
      std::set<size_t> touched;
      for (const plan::ColumnId id : ColumnsUsed({&condition, 1})) touched.insert(owners.at(id));
      if (touched.size() == 1) touched.insert(touched.contains(0) ? 1 : 0);
      if (touched.size() == 2) pairs[touched].push_back(condition);
    }
    const auto& [pair, on] = *std::ranges::min_element(pairs, {}, [&](const auto& entry) {
      return std::pair(entry.second.empty(), JoinedRows(parts[*entry.first.rbegin()],
                                                        parts[*entry.first.begin()], entry.second));
    });
    std::erase_if(conditions,
                  [&](const ExpressionPtr& one) { return std::ranges::count(on, one) > 0; });
    Part joined = Join(Kind::kInner, parts[*pair.rbegin()], parts[*pair.begin()], on);
    ColumnSet needed = ColumnsUsed(conditions);
    needed.merge(IdsOf(top.columns));
    joined.columns = Among(joined.columns, needed);
    parts[*pair.begin()] = std::move(joined);
    parts.erase(parts.begin() + static_cast<ptrdiff_t>(*pair.rbegin()));
  }
  return parts[0];
}

double Cutter::JoinedRows(const Part& left, const Part& right,
                          const Expressions& conditions) const {
  Expressions others;
  const JoinKeys keys = KeysAmong(conditions, IdsOf(left.columns), IdsOf(right.columns), &others);
  double values = estimates_.KeyValues(keys);
  if (std::isinf(values)) values = std::min(left.rows, right.rows);
  constexpr double kMostRows = 1e30;
  return std::clamp(left.rows * right.rows / values * estimates_.Passing(others), 1.0, kMostRows);
}

Part Cutter::Join(Kind kind, Part left, Part right, const Expressions& conditions) {
  const JoinKeys keys = KeysAmong(conditions, IdsOf(left.columns), IdsOf(right.columns));
  const bool keeps_right = kind != Kind::kSemi && kind != Kind::kAnti;
  const bool left_is_optional = kind == Kind::kInner || kind == Kind::kRight;
  const bool right_is_optional = kind != Kind::kRight && kind != Kind::kFull;
  double rows = JoinedRows(left, right, conditions);
  if (!keeps_right) rows = kind == Kind::kSemi ? std::min(rows, left.rows) : left.rows;
  if (keeps_right)
    rows = std::max({rows, left_is_optional ? 0 : left.rows, right_is_optional ? 0 : right.rows});
  const Columns columns = keeps_right ? Joined(left.columns, right.columns) : left.columns;

  const auto is_simple = [](const ExpressionPtr& one) {
    return CanTravel(one) && !HasSubquery(one);
  };
  if (std::ranges::all_of(conditions, is_simple)) {
    BringTogether(left, right, keys, left_is_optional, right_is_optional);
  } else {
    left = Gathered(left);
    right = Gathered(right);
  }
  Part part{.columns = columns,
            .is_divided = left.is_divided || right.is_divided,
            .rows = rows,
            .read_bytes = left.read_bytes + right.read_bytes};
  const plan::Node join{
      plan::Join{kind, conditions.empty() ? nullptr : ExpressionBuilder::And(conditions)},
      {},
      columns};
  const NodePtr placed =
      MapChildren(join, [&](const NodePtr& subquery) { return PlaceWholly(subquery, part); });
  part.node = plan::MakeNode(placed->op, {left.node, right.node}, columns);

  // A side that is filled up with NULLs has them in any task.
  if (left.is_divided && right_is_optional) {
    part.spread = left.spread;
    if (kind == Kind::kInner) AddEqualColumns(keys, part.spread);
  } else if (right.is_divided && left_is_optional) {
    part.spread = right.spread;
    if (kind == Kind::kInner) AddEqualColumns(Swapped(keys), part.spread);
  }
  return part;
}

void Cutter::BringTogether(Part& left, Part& right, const JoinKeys& keys, bool left_is_optional,
                           bool right_is_optional) {
  if ((!left.is_divided && !right.is_divided) || AreTogether(left, right, keys)) return;
  const bool left_is_large = left.bytes() >= right.bytes();
  Part& large = left_is_large ? left : right;
  Part& small = left_is_large ? right : left;
  const JoinKeys from_large = left_is_large ? keys : Swapped(keys);
  const bool large_is_optional = left_is_large ? left_is_optional : right_is_optional;
  const bool small_is_optional = left_is_large ? right_is_optional : left_is_optional;
  if (small_is_optional && large.is_divided && IsWorthCopying(small, large, from_large)) {
    small = Copied(small);
    return;
  }
  if (large_is_optional && small.is_divided && IsWorthCopying(large, small, Swapped(from_large))) {
    large = Copied(large);
    return;
  }
  if (large_is_optional && large.is_divided && small.bytes() <= broadcast_bytes_)
    Reduce(large, small, from_large);
  // A side that the coordinator has must be sent to one task before it can be shuffled.
  const auto is_better_here = [&](const Part& here, const Part& other) {
    return !here.is_divided && (other.bytes() <= broadcast_bytes_ || !MayCopy(here, other));
  };
  if (keys.empty() || is_better_here(left, right) || is_better_here(right, left)) {
    left = Gathered(left);
    right = Gathered(right);
  } else if (const JoinKeys used = KeysOfShuffle(large.spread, from_large); !used.empty()) {
    small = Shuffled(small, Sides(used, &JoinKey::right));
  } else if (const JoinKeys own = KeysOfShuffle(small.spread, Swapped(from_large)); !own.empty()) {
    large = Shuffled(large, Sides(own, &JoinKey::right));
  } else {
    left = Shuffled(left, Sides(keys, &JoinKey::left));
    right = Shuffled(right, Sides(keys, &JoinKey::right));
  }
}

bool Cutter::AreTogether(Part& left, Part& right, const JoinKeys& keys) {
  Spread both = left.spread;
  const Spread& other = right.spread;
  if (both.keys.empty() || both.keys.size() != other.keys.size() ||
      both.buckets.has_value() != other.buckets.has_value()) {
    return false;
  }
  for (size_t i = 0; i < both.keys.size(); ++i) {
    const auto links = [&](const JoinKey& key) {
      return IsIn(key.left, both.keys[i]) && IsIn(key.right, other.keys[i]);
    };
    if (std::ranges::none_of(keys, links)) return false;
  }
  if (!both.buckets || !other.buckets) return true;
  both.slots.insert(other.slots.begin(), other.slots.end());
  if (both.buckets->version != other.buckets->version ||
      !std::ranges::equal(both.buckets->types, other.buckets->types, {}, &Type::kind,
                          &Type::kind) ||
      !DivideByBuckets(both, std::gcd(both.buckets->count, other.buckets->count),
                       left.read_bytes + right.read_bytes)) {
    return false;
  }
  left.spread = both;
  both.keys = other.keys;
  right.spread = both;
  return true;
}

// `other` is the left side of the keys.
bool Cutter::IsWorthCopying(const Part& part, const Part& other, const JoinKeys& keys) {
  if (keys.empty()) return MayCopy(part, other);
  if (!part.is_divided && part.read_bytes <= small_bytes_) return true;
  if (part.bytes() > broadcast_bytes_) return false;
  const bool other_stays = !KeysOfShuffle(other.spread, keys).empty();
  const double shuffled_bytes = part.bytes() + (other_stays ? 0 : other.bytes());
  const double copies = static_cast<double>(TasksFor(other.read_bytes)) + kTasksPerGathering;
  // A shuffle both sends and receives.
  return part.bytes() <= small_bytes_ / copies || part.bytes() * copies <= 2 * shuffled_bytes;
}

void Cutter::Reduce(Part& large, Part& small, const JoinKeys& keys) {
  const double share = small.rows / estimates_.KeyValues(keys);
  if (keys.empty() || share > kLargestUsefulShare || share == 0) return;
  small = Finished(small);
  Columns columns;
  Expressions conditions;
  for (const JoinKey& key : keys) {
    columns.push_back(columns_.For(*key.right));
    conditions.push_back(MakeExpression({.kind = plan::ExpressionKind::kCompare,
                                         .type = TypeKind::kBoolean,
                                         .children = {key.left, plan::Reference(columns.back())},
                                         .comparison = key.comparison}));
  }
  const Part wanted =
      Copied(Apply({plan::Project{Sides(keys, &JoinKey::right)}, {}, columns}, small));
  large.node = plan::MakeNode(plan::Join{Kind::kSemi, ExpressionBuilder::And(conditions)},
                              {large.node, wanted.node}, large.columns);
  large.rows = std::max(1.0, large.rows * share);
}

}  // namespace skep::cluster
