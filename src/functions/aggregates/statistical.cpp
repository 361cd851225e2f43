#include <cmath>

#include "functions/aggregates/parts.h"
#include "functions/families.h"

namespace skep {
namespace {

using enum Accumulator;
using MaybeDouble = std::optional<double>;

Binder Spread(Accumulator accumulator, bool is_deviation) {
  return [=](const Call& call) {
    ExpectCount(call, 1);
    const Type type = MeasurableType(call, 0);
    return Binding{.arguments = {type},
                   .result = kDouble,
                   .kernel = is_deviation ? PerRow([](double x) { return std::sqrt(x); }) : nullptr,
                   .parts = {{accumulator, {AsDouble(type)}, kDouble}},
                   .may_fail = false};
  };
}

// The inputs of f(y, x), which count only in rows that have both.
AggregateInput Y() {
  return {.kernel = PerRow([](double y, double) { return y; }), .type = kDouble};
}
AggregateInput X() {
  return {.kernel = PerRow([](double, double x) { return x; }), .type = kDouble};
}

AggregatePart Pairs() { return {kCount, {X()}, kBigInt}; }
AggregatePart SumOf(const AggregateInput& input) { return {kSum, {input}, kDouble}; }
AggregatePart VarianceOf(const AggregateInput& input) {
  return {kVariancePopulation, {input}, kDouble};
}
AggregatePart LeastOf(const AggregateInput& input) { return {kMin, {input}, kDouble}; }
AggregatePart MostOf(const AggregateInput& input) { return {kMax, {input}, kDouble}; }
AggregatePart OfBoth(Accumulator accumulator) {
  return {accumulator, {{.argument = 0}, {.argument = 1}}, kDouble};
}

// The variance in GenericUDAFCorrelation is exactly zero for equal values. That of var_pop, which
// is the one kept here, can be a rounding error above it.
bool NeverVaries(double least, double most) { return most - least == 0; }

Binder Bivariate(std::vector<AggregatePart> parts, KernelPtr kernel) {
  return [parts = std::move(parts), kernel = std::move(kernel)](const Call& call) {
    ExpectCount(call, 2);
    MeasurableType(call, 0);
    MeasurableType(call, 1);
    return Binding{.arguments = {kDouble, kDouble},
                   .result = parts[0].type,
                   .kernel = kernel,
                   .parts = parts,
                   .may_fail = false};
  };
}

// A sum of squares or products of distances from the mean.
Binder Moment(const AggregatePart& mean_moment) {
  return Bivariate({mean_moment, Pairs()},
                   PerRow([](double mean, int64_t n) { return mean * static_cast<double>(n); }));
}

Binder PairedAverage(size_t index) {
  return [index](const Call& call) {
    std::vector<Type> arguments = Match(call, {kDouble, kDouble});
    const Type& type = call.arguments[index].type;
    AggregateInput input = index == 0 ? Y() : X();
    if (type.Is(kDecimal)) {
      arguments[index] = input.type = type;
      input.kernel = index == 0 ? PerRow([](Int128 y, double) { return y; })
                                : PerRow([](double, Int128 x) { return x; });
    }
    Binding binding = AverageOf(input, input.type);
    binding.arguments = std::move(arguments);
    return binding;
  };
}

void AddSpreads(std::vector<Function>& functions) {
  constexpr FunctionKind kKind = FunctionKind::kAggregate;
  functions.push_back(
      {.name = "var_pop",
       .aliases = {"variance"},
       .kind = kKind,
       .signature = "var_pop(x)",
       .doc = "The variance of a population.",
       .examples = {{"var_pop(x) FROM (SELECT explode(array(1, 5)) AS x) t", "4.0"}},
       .bind = Spread(kVariancePopulation, /*is_deviation=*/false)});
  functions.push_back(
      {.name = "var_samp",
       .kind = kKind,
       .signature = "var_samp(x)",
       .doc = "The variance of a sample. NULL for fewer than two values.",
       .examples = {{"var_samp(x) FROM (SELECT explode(array(1, 5)) AS x) t", "8.0"}},
       .bind = Spread(kVarianceSample, /*is_deviation=*/false)});
  functions.push_back(
      {.name = "stddev_pop",
       .aliases = {"std", "stddev"},
       .kind = kKind,
       .signature = "stddev_pop(x)",
       .doc = "The standard deviation of a population.",
       .examples = {{"stddev_pop(x) FROM (SELECT explode(array(1, 5)) AS x) t", "2.0"}},
       .bind = Spread(kVariancePopulation, /*is_deviation=*/true)});
  functions.push_back(
      {.name = "stddev_samp",
       .kind = kKind,
       .signature = "stddev_samp(x)",
       .doc = "The standard deviation of a sample. NULL for fewer than two values.",
       .examples = {{"stddev_samp(x) FROM (SELECT explode(array(1, 3, 5)) AS x) t", "2.0"}},
       .bind = Spread(kVarianceSample, /*is_deviation=*/true)});
}

}  // namespace

// Every example is over the points (1, 3) and (3, 7).
#define SKEP_POINTS " FROM (SELECT stack(2, 1, 3, 3, 7) AS (x, y)) t"

void AddStatisticalAggregates(std::vector<Function>& functions) {
  AddSpreads(functions);
  const auto add = [&](std::string_view name, std::string_view signature, std::string_view doc,
                       Example example, Binder bind) {
    functions.push_back({.name = name,
                         .kind = FunctionKind::kAggregate,
                         .signature = signature,
                         .doc = doc,
                         .examples = {example},
                         .bind = std::move(bind)});
  };
  const AggregatePart covariance = OfBoth(kCovariancePopulation);
  const AggregatePart x_variance = VarianceOf(X());
  const AggregatePart y_variance = VarianceOf(Y());
  add("covar_pop", "covar_pop(y, x)", "The covariance of a population of pairs.",
      {"covar_pop(y, x)" SKEP_POINTS, "2.0"}, Bivariate({covariance}, nullptr));
  add("covar_samp", "covar_samp(y, x)",
      "The covariance of a sample. NULL for fewer than two pairs.",
      {"covar_samp(y, x)" SKEP_POINTS, "4.0"}, Bivariate({OfBoth(kCovarianceSample)}, nullptr));
  add("corr", "corr(y, x)", "Pearson's correlation. NULL if either argument never varies.",
      {"corr(y, x)" SKEP_POINTS, "1.0"},
      Bivariate({OfBoth(kCorrelation), LeastOf(X()), MostOf(X()), LeastOf(Y()), MostOf(Y())},
                PerRow([](double correlation, double x0, double x1, double y0, double y1) {
                  return NeverVaries(x0, x1) || NeverVaries(y0, y1) ? std::nullopt
                                                                    : MaybeDouble(correlation);
                })));
  add("regr_count", "regr_count(y, x)", "The number of pairs that have no NULL.",
      {"regr_count(y, x)" SKEP_POINTS, "2"}, Bivariate({Pairs()}, nullptr));
  add("regr_avgx", "regr_avgx(y, x)", "The mean of x over the pairs that have no NULL.",
      {"regr_avgx(y, x)" SKEP_POINTS, "2.0"}, PairedAverage(1));
  add("regr_avgy", "regr_avgy(y, x)", "The mean of y over the pairs that have no NULL.",
      {"regr_avgy(y, x)" SKEP_POINTS, "5.0"}, PairedAverage(0));
  add("regr_sxx", "regr_sxx(y, x)", "The sum of the squared distances of x from its mean.",
      {"regr_sxx(y, x)" SKEP_POINTS, "2.0"}, Moment(x_variance));
  add("regr_syy", "regr_syy(y, x)", "The sum of the squared distances of y from its mean.",
      {"regr_syy(y, x)" SKEP_POINTS, "8.0"}, Moment(y_variance));
  add("regr_sxy", "regr_sxy(y, x)", "The sum of the products of both distances from the means.",
      {"regr_sxy(y, x)" SKEP_POINTS, "4.0"}, Moment(covariance));
  add("regr_slope", "regr_slope(y, x)", "The slope of the least-squares line through the pairs.",
      {"regr_slope(y, x)" SKEP_POINTS, "2.0"},
      Bivariate({covariance, x_variance, LeastOf(X()), MostOf(X())},
                PerRow([](double xy, double xx, double x0, double x1) {
                  return xx == 0 || NeverVaries(x0, x1) ? std::nullopt : MaybeDouble(xy / xx);
                })));
  add("regr_intercept", "regr_intercept(y, x)", "The y of the least-squares line where x is zero.",
      {"regr_intercept(y, x)" SKEP_POINTS, "1.0"},
      Bivariate(
          {covariance, x_variance, SumOf(X()), SumOf(Y()), Pairs(), LeastOf(X()), MostOf(X())},
          PerRow([](double xy, double xx, double x, double y, int64_t pairs, double x0,
                    double x1) -> MaybeDouble {
            if (xx == 0 || NeverVaries(x0, x1)) return std::nullopt;
            const auto n = static_cast<double>(pairs);
            return y / n - xy / xx * (x / n);
          })));
  add("regr_r2", "regr_r2(y, x)", "The share of y's variance that the least-squares line explains.",
      {"regr_r2(y, x)" SKEP_POINTS, "1.0"},
      Bivariate({covariance, x_variance, y_variance, LeastOf(X()), MostOf(X()), LeastOf(Y()),
                 MostOf(Y())},
                PerRow([](double xy, double xx, double yy, double x0, double x1, double y0,
                          double y1) -> MaybeDouble {
                  if (xx == 0 || NeverVaries(x0, x1)) return std::nullopt;
                  return yy == 0 || NeverVaries(y0, y1) ? 1 : xy * xy / xx / yy;
                })));
}

#undef SKEP_POINTS

}  // namespace skep
