#include "cluster/plan_wire.h"

#include "cluster/slot.h"
#include "functions/recipe.h"
#include "types/wire.h"

namespace skep {
namespace {

struct PlanReader : WireReader {
  using WireReader::WireReader;

  CallContext context;
};

[[noreturn]] void Refuse() {
  throw Error(ErrorCode::kInternal, "A task was given what only the coordinator can run");
}

template <typename T>
struct StaysHere {
  static void Put(WireWriter& /*out*/, const T& /*object*/) { Refuse(); }
  static T Get(WireReader& /*in*/) { Refuse(); }
};

}  // namespace

template <>
struct WireForm<plan::Script> : StaysHere<plan::Script> {};
template <>
struct WireForm<plan::Generate> : StaysHere<plan::Generate> {};

template <>
struct WireForm<plan::Total> {
  static void Put(WireWriter& out, const plan::Total& total);
  static plan::Total Get(WireReader& in);
};

template <>
struct WireForm<Argument> {
  static void Put(WireWriter& out, const Argument& argument) {
    out.Put(argument.type, argument.constant.has_value());
    if (argument.constant) out.PutValue(*argument.constant, argument.type);
  }
  static Argument Get(WireReader& in) {
    Argument argument{in.Get<Type>()};
    if (in.Get<bool>()) argument.constant = in.GetValue(argument.type);
    return argument;
  }
};

template <>
struct WireForm<plan::Scan> {
  static void Put(WireWriter& out, const plan::Scan& scan) {
    out.Put(scan.table, dynamic_cast<const cluster::Slot&>(*scan.snapshot).number(),
            scan.distinct_counts);
  }
  static plan::Scan Get(WireReader& in) {
    return {.table = in.Get<std::string>(),
            .snapshot = std::make_shared<cluster::Slot>(in.Get<size_t>()),
            .distinct_counts = in.Get<std::vector<int64_t>>()};
  }
};

template <>
struct WireForm<plan::Expression> {
  static auto Members(auto& part) {
    return std::tie(part.kind, part.type, part.children, part.name, part.column, part.field,
                    part.comparison, part.subquery, part.deterministic, part.propagates_null,
                    part.may_fail, part.size);
  }
  static void Put(WireWriter& out, const plan::Expression& expression);
  static plan::Expression Get(WireReader& in);
};

void WireForm<plan::Expression>::Put(WireWriter& out, const plan::Expression& expression) {
  std::apply([&](const auto&... members) { out.Put(members...); }, Members(expression));
  out.PutValue(expression.value, expression.type);
  if (expression.kind != plan::ExpressionKind::kCall) return;
  const Recipe* recipe = RecipeOf(*expression.kernel);
  if (recipe == nullptr) Refuse();
  out.Put(*recipe);
}

plan::Expression WireForm<plan::Expression>::Get(WireReader& in) {
  plan::Expression expression;
  std::apply([&](auto&... members) { in.Fill(members...); }, Members(expression));
  expression.value = in.GetValue(expression.type);
  if (expression.kind == plan::ExpressionKind::kCall) {
    expression.kernel = Remake(in.Get<Recipe>(), static_cast<PlanReader&>(in).context);
  }
  return expression;
}

void WireForm<plan::Total>::Put(WireWriter& out, const plan::Total& total) {
  if (total.aggregator) Refuse();
  out.Put(total.accumulator, total.inputs, total.distinct, total.name);
}

plan::Total WireForm<plan::Total>::Get(WireReader& in) {
  plan::Total total;
  in.Fill(total.accumulator, total.inputs, total.distinct, total.name);
  return total;
}

namespace cluster {

std::string EncodePlan(const plan::NodePtr& plan) { return ToWire(plan); }

plan::NodePtr DecodePlan(std::string_view bytes, const Settings& settings) {
  PlanReader in(bytes);
  in.context = {.settings = &settings, .zone = TimeZone::OfSession(settings)};
  return in.Get<plan::NodePtr>();
}

}  // namespace cluster
}  // namespace skep
