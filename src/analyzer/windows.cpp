#include "analyzer/windows.h"

#include <algorithm>
#include <map>

#include "analyzer/grouping.h"
#include "types/calendar.h"
#include "types/coercion.h"
#include "types/decimal.h"

namespace skep {
namespace {

using Edge = plan::FrameBound::Kind;
using WrittenEdge = sql::FrameBound::Kind;
using WindowFunction = plan::WindowCall::Function;

std::optional<WindowFunction> FindWindowFunction(std::string_view name) {
  static const std::map<std::string_view, WindowFunction> kFunctions = {
      {"row_number", WindowFunction::kRowNumber},
      {"rank", WindowFunction::kRank},
      {"dense_rank", WindowFunction::kDenseRank},
      {"percent_rank", WindowFunction::kPercentRank},
      {"cume_dist", WindowFunction::kCumeDist},
      {"ntile", WindowFunction::kNtile},
      {"lead", WindowFunction::kLead},
      {"lag", WindowFunction::kLag},
      {"first_value", WindowFunction::kFirstValue},
      {"last_value", WindowFunction::kLastValue}};
  const auto found = kFunctions.find(name);
  return found == kFunctions.end() ? std::nullopt : std::optional(found->second);
}

Typed CountArgument(const sql::Expression& call, const Typed& argument, int64_t least) {
  if (!argument->IsConstant() || !argument->type.IsInteger() || argument->value.IsNull() ||
      argument->value.integer() < least) {
    throw Error(ErrorCode::kWrongArgumentType, "{} needs a constant integer of at least {}",
                call.name, least);
  }
  return ExpressionBuilder::Integer(argument->value.integer(), TypeKind::kBigInt);
}

// A RANGE distance in the storage of the key: days for dates, seconds for timestamps.
// Hive's frame has the rows that are no further than its far edge, and further than its near one.
// It drops the fraction of the difference of two decimals.
Typed Distance(int64_t amount, const Type& key, bool is_far_edge) {
  const int step = is_far_edge ? 0 : 1;
  if (key.IsFloating()) {
    constexpr double kMargin = 0x1p-24;
    return plan::Constant(Value::Real(static_cast<double>(amount) * (1 + (step * kMargin))), key);
  }
  if (key.Is(TypeKind::kDate)) {
    return plan::Constant(Value::Integer(std::min<int64_t>(amount + step, INT32_MAX)), key);
  }
  if (key.IsTemporal()) {
    return plan::Constant(Value::Wide((Int128{amount} * kNanosPerSecond) + step), key);
  }
  const Int128 beyond = Rescale(amount + 1, 0, key.precision(), key.scale())
                            .value_or(PowerOfTen(key.precision()) - step);
  return plan::Constant(Value::Wide(beyond - 1 + step), key);
}

}  // namespace

sql::Window Windows::Resolve(sql::Window window) const {
  for (size_t depth = 0; !window.base.empty(); ++depth) {
    const auto base = std::ranges::find(
        named_, window.base, [](const sql::NamedWindow& named) { return named.name.name; });
    if (base == named_.end() || depth == named_.size()) {
      throw Error(ErrorCode::kSemantic, "The window '{}' {}", window.base,
                  base == named_.end() ? "is not defined" : "is defined in terms of itself")
          .At(window.position);
    }
    if (window.partition_by.empty()) window.partition_by = base->window.partition_by;
    if (window.order_by.empty()) window.order_by = base->window.order_by;
    if (!window.frame) window.frame = base->window.frame;
    window.base = base->window.base;
  }
  return window;
}

plan::WindowCall Windows::Specify(const sql::Window& window, ExpressionAnalyzer& analyzer) const {
  plan::WindowCall call{.partition_by = analyzer.Analyze(window.partition_by)};
  for (const sql::SortKey& key : window.order_by) {
    call.order_by.push_back(analysis_.SortKey(analyzer.Analyze(*key.expression), key));
  }
  if (window.frame) {
    SetFrame(*window.frame, call);
  } else if (!call.order_by.empty()) {
    call.by_rows = false;
    call.end.kind = Edge::kCurrentRow;
  }
  return call;
}

void Windows::SetFrame(const sql::WindowFrame& frame, plan::WindowCall& call) const {
  if (frame.start.kind == WrittenEdge::kUnboundedFollowing ||
      frame.end.kind == WrittenEdge::kUnboundedPreceding || frame.start.kind > frame.end.kind) {
    throw Error(ErrorCode::kSemantic, "This window frame ends before it starts");
  }
  call.by_rows = frame.unit == sql::WindowFrame::Unit::kRows;
  const auto bound = [&](const sql::FrameBound& written, Edge far) -> plan::FrameBound {
    if (written.kind == WrittenEdge::kCurrentRow) return {Edge::kCurrentRow};
    if (written.kind != WrittenEdge::kPreceding && written.kind != WrittenEdge::kFollowing)
      return {};
    if (!std::in_range<int32_t>(written.amount)) {
      throw Error(ErrorCode::kSemantic, "The size of a window frame must fit in an INT");
    }
    const Edge kind = written.kind == WrittenEdge::kPreceding ? Edge::kPreceding : Edge::kFollowing;
    if (call.by_rows) return {kind, ExpressionBuilder::Integer(written.amount, TypeKind::kBigInt)};
    if (call.order_by.size() > 1) {
      throw Error(ErrorCode::kSemantic, "A RANGE with a distance takes one ORDER BY key");
    }
    // Values that have no distance are near only to their equals (ValueBoundaryScanner).
    if (call.order_by.empty()) return {Edge::kCurrentRow};
    Typed& key = call.order_by[0].expression;
    if (!key->type.IsNumeric() && !key->type.IsTemporal()) return {Edge::kCurrentRow};
    // In the widest type, adding the distance cannot overflow.
    if (key->type.IsNumeric()) {
      key = analysis_.build().Cast(
          key, key->type.IsFloating() ? Type(TypeKind::kDouble)
                                      : Type::Decimal(Type::kMaxPrecision, key->type.scale()));
    }
    return {kind, Distance(written.amount, key->type, kind == far)};
  };
  call.start = bound(frame.start, Edge::kPreceding);
  call.end = bound(frame.end, Edge::kFollowing);
}

Typed Windows::AddColumn(plan::WindowCall call, const Type& type, const std::string& name) {
  window_.calls.push_back(std::move(call));
  columns_.push_back(analysis_.NewColumn(type, fmt::format("{}_window_{}", name, columns_.size())));
  return plan::Reference(columns_.back());
}

Typed Windows::AddRanking(const sql::Expression& call, plan::WindowCall window,
                          const TypedList& arguments) {
  const size_t wanted = window.function == WindowFunction::kNtile ? 1 : 0;
  if (arguments.size() != wanted) {
    throw Error(ErrorCode::kWrongArgumentCount, "{} takes {} arguments, not {}", call.name, wanted,
                arguments.size());
  }
  if (wanted == 1) window.total.inputs = {CountArgument(call, arguments[0], 1)};
  if (window.function == WindowFunction::kPercentRank ||
      window.function == WindowFunction::kCumeDist) {
    return AddColumn(std::move(window), TypeKind::kDouble, call.name);
  }
  return analysis_.build().Cast(AddColumn(std::move(window), TypeKind::kBigInt, call.name),
                                TypeKind::kInt);
}

Typed Windows::AddValue(const sql::Expression& call, plan::WindowCall window, TypedList arguments) {
  const bool shifts =
      window.function == WindowFunction::kLead || window.function == WindowFunction::kLag;
  if (const size_t most = shifts ? 3 : 2; arguments.empty() || arguments.size() > most) {
    throw Error(ErrorCode::kWrongArgumentCount, "{} takes from 1 to {} arguments, not {}",
                call.name, most, arguments.size());
  }
  const Type type = arguments[0]->type;
  window.ignore_nulls = call.ignore_nulls.value_or(false);
  if (shifts) {
    if (arguments.size() > 1) arguments[1] = CountArgument(call, arguments[1], 0);
    if (arguments.size() > 2) arguments[2] = analysis_.build().Cast(arguments[2], type);
  } else if (arguments.size() == 2) {
    const Typed& skip = arguments[1];
    if (!skip->IsConstant() || !skip->type.Is(TypeKind::kBoolean) || skip->value.IsNull()) {
      throw Error(ErrorCode::kWrongArgumentType,
                  "The second argument of {} must be a constant boolean", call.name);
    }
    window.ignore_nulls = window.ignore_nulls || skip->value.boolean();
    arguments.pop_back();
  }
  window.total.inputs = std::move(arguments);
  return AddColumn(std::move(window), type, call.name);
}

Typed Windows::Add(const sql::Expression& call, const sql::Window& over, const Function& function,
                   ExpressionAnalyzer& analyzer) {
  Clause inside{.name = "a window call", .grouping = analyzer.clause().grouping, .alias = alias_};
  ExpressionAnalyzer keys = analyzer.Within(inside);
  plan::WindowCall window = Specify(Resolve(over), keys);
  if (!nested_) nested_ = std::make_unique<Windows>(analysis_, named_, alias_);
  inside.windows = nested_.get();
  inside.enclosing_window = &over;
  ExpressionAnalyzer inner = analyzer.Within(inside);
  const std::optional<WindowFunction> builtin = FindWindowFunction(call.name);
  if (!builtin || function.kind == FunctionKind::kAggregate || !call.within_group.empty()) {
    const bool over_frames = call.distinct || !window.order_by.empty() ||
                             window.start.kind != Edge::kUnbounded ||
                             window.end.kind != Edge::kUnbounded;
    const auto add = [&](plan::Total total, const Type& type) {
      window.total = std::move(total);
      return AddColumn(window, type, call.name);
    };
    try {
      return BindAggregate(call, function, inner, add, over_frames);
    } catch (const Error&) {
      if (over_frames || analysis_.FindUserFunction(call) == nullptr) throw;
    }
    // A user's class may refuse to make partial results, which Hive never asks of it in a window.
    return BindAggregate(call, function, inner, add, /*over_frames=*/true);
  }
  if (call.distinct) throw Error(ErrorCode::kSemantic, "{} cannot take DISTINCT", call.name);
  window.function = *builtin;
  if (*builtin < WindowFunction::kFirstValue) {
    // These look at the whole partition, whatever the frame.
    window.start = window.end = {};
  }
  const TypedList arguments = inner.Analyze(call.children);
  return *builtin <= WindowFunction::kNtile ? AddRanking(call, std::move(window), arguments)
                                            : AddValue(call, std::move(window), arguments);
}

void Windows::CheckUnusedBy(const plan::Expression& expression, std::string_view clause) const {
  if (expression.kind == plan::ExpressionKind::kColumn &&
      std::ranges::find(columns_, expression.column, &plan::Column::id) != columns_.end()) {
    throw Error(ErrorCode::kSemantic, "A window function cannot be used in {}", clause)
        .Remedy("Use QUALIFY.");
  }
  for (const Typed& child : expression.children) CheckUnusedBy(*child, clause);
}

plan::NodePtr Windows::Apply(plan::NodePtr input,
                             const std::function<Typed(const Typed&)>& rewrite) {
  if (nested_ && !nested_->IsEmpty()) input = nested_->Apply(std::move(input), rewrite);
  for (plan::WindowCall& call : window_.calls) {
    for (Typed& argument : call.total.inputs) argument = rewrite(argument);
    for (Typed& key : call.partition_by) key = rewrite(key);
    for (plan::SortKey& key : call.order_by) key.expression = rewrite(key.expression);
  }
  std::vector<plan::Column> columns = input->columns;
  columns.insert(columns.end(), columns_.begin(), columns_.end());
  return plan::MakeNode(window_, {std::move(input)}, std::move(columns));
}

}  // namespace skep
