#include "cluster/estimates.h"

#include <algorithm>

#include "cluster/plan_traits.h"

namespace skep::cluster {
namespace {

using plan::Comparison;
using plan::ExpressionKind;

// The shares of rows that pass a test of which nothing more is known.
constexpr double kPassingEquality = 0.1;
constexpr double kPassingOther = 0.3;

double BytesOf(const Type& type) {
  using enum TypeKind;
  if (type.IsNested() || type.Is(kVariant)) return 64;
  if (type.Is(kChar) || type.Is(kVarchar)) return 4 + std::min(type.length(), 32);
  if (type.IsText() || type.Is(kBinary)) return 24;
  if (type.Is(kDecimal)) return type.precision() > Type::kMaxShortPrecision ? 16 : 8;
  if (type.Is(kTimestamp) || type.Is(kInstant) || type.Is(kDayTimeInterval)) return 16;
  return type.Is(kBigInt) || type.Is(kDouble) ? 8 : 4;
}

std::optional<double> NumberOf(const plan::Expression& value) {
  if (!value.IsConstant() || value.value.IsNull()) return std::nullopt;
  const Type& type = value.type;
  if (type.IsInteger() || type.Is(TypeKind::kDate))
    return static_cast<double>(value.value.integer());
  if (type.Is(TypeKind::kDecimal) || type.IsTemporal())
    return static_cast<double>(value.value.wide());
  return std::nullopt;
}

bool IsEquality(Comparison comparison) {
  return comparison == Comparison::kEqual || comparison == Comparison::kNullSafeEqual;
}

}  // namespace

JoinKeys KeysAmong(const Expressions& conditions, const ColumnSet& left, const ColumnSet& right,
                   Expressions* others) {
  JoinKeys keys;
  for (const ExpressionPtr& condition : conditions) {
    if (condition->kind == ExpressionKind::kCompare && IsEquality(condition->comparison) &&
        IsPlain(condition)) {
      JoinKey key{condition->children[0], condition->children[1], condition->comparison};
      if (!IsOver(key.left, left)) std::swap(key.left, key.right);
      if (IsOver(key.left, left) && IsOver(key.right, right)) {
        keys.push_back(std::move(key));
        continue;
      }
    }
    if (others != nullptr) others->push_back(condition);
  }
  return keys;
}

double BytesPerRow(const Columns& columns) {
  double bytes = 1;
  for (const plan::Column& column : columns) bytes += BytesOf(column.type);
  return bytes;
}

void Estimates::NoteScanned(const plan::Column& column, const ScanSurvey::Column& survey,
                            double table_rows) {
  Facts facts{.values = table_rows, .table_rows = table_rows, .bounds = survey.bounds};
  if (survey.distinct > 0) facts.values = std::min(facts.values, survey.distinct);
  if (survey.bounds)
    facts.values = std::min(facts.values, survey.bounds->second - survey.bounds->first + 1);
  facts_[column.id] = facts;
}

void Estimates::NoteComputed(const plan::Column& column, const ExpressionPtr& value) {
  facts_[column.id] = Of(value);
}

Estimates::Facts Estimates::Of(const ExpressionPtr& value) const {
  if (const auto column = BareColumn(*value)) {
    const auto found = facts_.find(*column);
    return found != facts_.end() ? found->second : Facts();
  }
  if (!value->deterministic || value->subquery) return {};
  Facts facts{.values = 1, .table_rows = 1};
  for (const ExpressionPtr& child : value->children) {
    const Facts own = Of(child);
    facts.values *= own.values;
    facts.table_rows = std::max(facts.table_rows, own.table_rows);
  }
  facts.values = std::min(facts.values, facts.table_rows);
  return facts;
}

double Estimates::Passing(const Expressions& conditions) const {
  std::map<plan::ColumnId, Bounds> narrowed;
  double share = 1;
  for (const ExpressionPtr& condition : conditions) share *= PassingOne(condition, narrowed);
  return share;
}

double Estimates::PassingOne(const ExpressionPtr& condition,
                             std::map<plan::ColumnId, Bounds>& narrowed) const {
  const Expressions& children = condition->children;
  switch (condition->kind) {
    case ExpressionKind::kAnd:
      return Passing(children);
    case ExpressionKind::kOr: {
      double failing = 1;
      for (const ExpressionPtr& child : children) failing *= 1 - Passing({child});
      return 1 - failing;
    }
    case ExpressionKind::kNot:
      return std::max(1 - Passing(children), kPassingOther);
    case ExpressionKind::kIsNull:
      return kPassingEquality;
    case ExpressionKind::kIn:
      return std::min(1.0, static_cast<double>(children.size() - 1) * PassingValue(children[0]));
    case ExpressionKind::kCompare:
      if (condition->comparison == Comparison::kNotEqual) return 1;
      if (!IsEquality(condition->comparison)) return PassingRange(*condition, narrowed);
      return PassingValue(children[children[0]->IsConstant() ? 1 : 0]);
    default:
      return kPassingOther;
  }
}

// Without bounds, all that is known of a column's number of values is that it is below the table's.
double Estimates::PassingValue(const ExpressionPtr& value) const {
  const Facts facts = Of(value);
  const bool is_known = facts.bounds || facts.values < facts.table_rows;
  return is_known ? 1 / facts.values : std::max(kPassingEquality, 1 / facts.values);
}

double Estimates::PassingRange(const plan::Expression& comparison,
                               std::map<plan::ColumnId, Bounds>& narrowed) const {
  const bool is_reversed = comparison.children[0]->IsConstant();
  const ExpressionPtr& value = comparison.children[is_reversed ? 1 : 0];
  const std::optional<double> limit = NumberOf(*comparison.children[is_reversed ? 0 : 1]);
  const std::optional<plan::ColumnId> column = BareColumn(*value);
  const std::optional<Bounds> bounds = Of(value).bounds;
  if (!limit || !column || !bounds) return kPassingOther;
  auto& [low, high] = narrowed.try_emplace(*column, *bounds).first->second;
  const double before = high - low + 1;
  const bool is_upper = (comparison.comparison <= Comparison::kLessOrEqual) != is_reversed;
  (is_upper ? high : low) = std::clamp(*limit, low, high);
  return (high - low + 1) / before;
}

double Estimates::KeyValues(const JoinKeys& keys) const {
  double values = 1;
  double left_rows = 1;
  double right_rows = 1;
  for (const JoinKey& key : keys) {
    const Facts left = Of(key.left);
    const Facts right = Of(key.right);
    values *= std::min(left.values, right.values);
    left_rows = std::max(left_rows, left.table_rows);
    right_rows = std::max(right_rows, right.table_rows);
  }
  return std::max(1.0, std::min({values, left_rows, right_rows}));
}

double Estimates::Groups(const Expressions& keys, double rows) const {
  double groups = 1;
  for (const ExpressionPtr& key : keys) groups *= Of(key).values;
  return std::max(1.0, std::min(groups, rows));
}

}  // namespace skep::cluster
