#include "engine/totals.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <cstring>
#include <duckdb/function/aggregate/distributive_function_utils.hpp>

#include "engine/window_set.h"
#include "plan/partial_totals.h"

namespace skep {
namespace {

using duckdb::hugeint_t;

// The total is wrapped + wraps * 2^128.
struct WideTotal {
  hugeint_t wrapped;
  int64_t wraps;
  bool has_value;

  void Add(hugeint_t value) {
    Int128 sum = 0;
    if (__builtin_add_overflow(FromHuge(wrapped), FromHuge(value), &sum)) [[unlikely]] {
      wraps += value.upper < 0 ? -1 : 1;
    }
    wrapped = ToHuge(sum);
    has_value = true;
  }

  void Merge(const WideTotal& other) {
    if (other.has_value) Add(other.wrapped);
    wraps += other.wraps;
  }
};

struct Count {
  int64_t rows;

  void Add(int64_t more) { rows += more; }
  void Merge(const Count& other) { rows += other.rows; }
};

// The recurrence of Chan, Golub and LeVeque, in GenericUDAFVariance's order of operations.
struct Spread {
  double count;
  double sum;
  double squares;  // of the distances from the mean

  void Add(double value) {
    ++count;
    sum += value;
    const double t = count * value - sum;
    if (count > 1) squares += t * t / (count * (count - 1));
  }

  void Merge(const Spread& other) {
    squares += count == 0 || other.count == 0 ? other.squares : other.squares + Between(other);
    count += other.count;
    sum += other.sum;
  }

  double Between(const Spread& other) const {
    const double t = other.count / count * sum - other.sum;
    return count / other.count / (count + other.count) * t * t;
  }
};

struct SpreadAndSquares {
  Spread spread;
  double squares;  // of the values themselves

  void Add(double value) {
    spread.Add(value);
    squares += value * value;
  }

  void Merge(const SpreadAndSquares& other) {
    spread.Merge(other.spread);
    squares += other.squares;
  }
};

// Wegman's adaptive sampling: the hashes whose first `depth` bits are zero, for the least depth at
// which they are few enough. So the result does not depend on the order of the rows.
struct HashSample {
  static constexpr size_t kMostKept = 16'384;
  using Hashes = boost::unordered_flat_set<uint64_t>;

  Hashes* kept;  // owned; DuckDB moves a state as plain bytes
  int depth;

  bool Keeps(uint64_t hash) const { return hash <= UINT64_MAX >> depth; }

  void Add(int64_t hash) {
    if (Keeps(hash)) Insert(hash);
  }

  void Insert(uint64_t hash) {
    if (kept == nullptr) kept = new Hashes;
    kept->insert(hash);
    while (kept->size() > kMostKept) Deepen(depth + 1);
  }

  void Deepen(int to) {
    depth = to;
    if (kept != nullptr) erase_if(*kept, [&](uint64_t hash) { return !Keeps(hash); });
  }

  void Merge(const HashSample& other) {
    if (other.depth > depth) Deepen(other.depth);
    if (other.kept == nullptr) return;
    for (const uint64_t hash : *other.kept) Add(static_cast<int64_t>(hash));
  }
};

// The members that DuckDB's AggregateExecutor calls, for a state that has Add and Merge.
struct Accumulation {
  static bool IgnoreNull() { return true; }

  template <typename State>
  static void Initialize(State& total) {
    std::memset(static_cast<void*>(&total), 0, sizeof(State));
  }

  template <typename Input, typename State, typename Self>
  static void Operation(State& total, const Input& value, duckdb::AggregateUnaryInput& /*row*/) {
    total.Add(value);
  }

  template <typename Input, typename State, typename Self>
  static void ConstantOperation(State& total, const Input& value,
                                duckdb::AggregateUnaryInput& /*row*/, idx_t count) {
    for (idx_t i = 0; i < count; ++i) total.Add(value);
  }

  template <typename State, typename Self>
  static void Combine(const State& from, State& to, duckdb::AggregateInputData& /*call*/) {
    to.Merge(from);
  }

  // Lets DuckDB add up the rows of one group in registers.
  template <typename Input, typename State>
  static void UpdateClusteredLocal(State& local, const Input& value) {
    local.Add(value);
  }
};

struct WideSum : Accumulation, duckdb::ClusteredStateCopy {
  template <typename Result, typename State>
  static void Finalize(State& total, Result& result, duckdb::AggregateFinalizeData& row) {
    result = total.wrapped;
    if (!total.has_value || total.wraps != 0) row.ReturnNull();
  }
};

struct SumOfCounts : Accumulation, duckdb::ClusteredStateCopy {
  template <typename Result, typename State>
  static void Finalize(State& count, Result& result, duckdb::AggregateFinalizeData& /*row*/) {
    result = count.rows;
  }
};

// A sample loses one degree of freedom.
template <int kLost>
struct Variance : Accumulation, duckdb::ClusteredStateCopy {
  template <typename Result, typename State>
  static void Finalize(State& spread, Result& result, duckdb::AggregateFinalizeData& row) {
    result = spread.squares / (spread.count - kLost);
    if (spread.count <= kLost) row.ReturnNull();
  }
};

// The sums cancel when values are large beside their spread, down to 0 or a negative variance.
template <int kLost>
struct VarianceFromSquares : Accumulation, duckdb::ClusteredStateCopy {
  static constexpr double kLargestError = 1e-9;

  template <typename Result, typename State>
  static void Finalize(State& total, Result& result, duckdb::AggregateFinalizeData& row) {
    Spread spread = total.spread;
    const double hives = total.squares - spread.sum * spread.sum / spread.count;
    if (std::abs(hives - spread.squares) <= kLargestError * spread.squares) spread.squares = hives;
    Variance<kLost>::Finalize(spread, result, row);
  }
};

struct DistinctHashes : Accumulation {
  template <typename Result, typename State>
  static void Finalize(State& sample, Result& result, duckdb::AggregateFinalizeData& /*row*/) {
    result = sample.kept == nullptr ? 0 : static_cast<Result>(sample.kept->size() << sample.depth);
  }

  template <typename State>
  static void Destroy(State& sample, duckdb::AggregateInputData& /*call*/) {
    delete sample.kept;
  }
};

struct GivingState : Accumulation, duckdb::ClusteredStateCopy {
  template <typename Result, typename State>
  static void Finalize(State& total, Result& result, duckdb::AggregateFinalizeData& row) {
    result = duckdb::StringVector::AddStringOrBlob(
        row.result, reinterpret_cast<const char*>(&total), sizeof(State));
  }
};

// A state whose inputs are the bytes of other states.
template <typename State>
struct Merged : State {
  void Add(const duckdb::string_t& bytes) {
    State other{};
    std::memcpy(static_cast<void*>(&other), bytes.GetData(),
                std::min<size_t>(bytes.GetSize(), sizeof(State)));
    State::Merge(other);
  }
};

template <typename State, typename Input, typename Result, typename Operation>
duckdb::AggregateFunction Named(const std::string& name, const duckdb::LogicalType& input,
                                const duckdb::LogicalType& result) {
  auto function =
      duckdb::AggregateFunction::UnaryAggregate<State, Input, Result, Operation>(input, result);
  function.SetName(duckdb::Identifier(name));
  function.SetOrderDependent(duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT);
  return function;
}

// Only with all of DuckDB's steps inlined does the total stay in registers.
[[gnu::flatten]] void AddToWideSums(Vector* inputs, duckdb::AggregateInputData& call,
                                    idx_t input_count, const duckdb::ClusteredAggr& groups,
                                    idx_t count) {
  duckdb::AggregateFunction::UnaryClusterUpdate<WideTotal, hugeint_t, WideSum>(
      inputs, call, input_count, groups, count);
}

// Adds the whole total, and its two steps.
template <typename State, typename T, typename Operation>
void AddInSteps(const std::string& name, const duckdb::LogicalType& type,
                std::vector<duckdb::AggregateFunction>& all) {
  using duckdb::string_t;
  const duckdb::LogicalType bytes = duckdb::LogicalType::BLOB;
  all.push_back(Named<State, T, T, Operation>(name, type, type));
  all.push_back(
      Named<State, T, string_t, GivingState>(name + std::string(plan::kGivesState), type, bytes));
  all.push_back(Named<Merged<State>, string_t, T, Operation>(name + std::string(plan::kTakesStates),
                                                             bytes, type));
}

}  // namespace

std::vector<duckdb::AggregateFunction> TotalFunctions() {
  using duckdb::LogicalType;
  auto distinct = Named<HashSample, int64_t, int64_t, DistinctHashes>(
      kDistinctHashesFunction, LogicalType::BIGINT, LogicalType::BIGINT);
  auto counts = Named<Count, int64_t, int64_t, SumOfCounts>(
      kSumOfCountsFunction, LogicalType::BIGINT, LogicalType::BIGINT);
  // Of no values they give 0, not NULL.
  distinct.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  counts.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  std::vector<duckdb::AggregateFunction> all;
  AddInSteps<WideTotal, hugeint_t, WideSum>(kWideSumFunction, LogicalType::HUGEINT, all);
  all.front().SetStateClusterUpdateCallback(AddToWideSums);
  all.insert(all.end(), {distinct, counts, WindowSetFunction()});
  const LogicalType real = LogicalType::DOUBLE;
  AddInSteps<Spread, double, Variance<0>>(kPopulationVarianceFunction, real, all);
  AddInSteps<Spread, double, Variance<1>>(kSampleVarianceFunction, real, all);
  AddInSteps<SpreadAndSquares, double, VarianceFromSquares<0>>(kPopulationSquaresFunction, real,
                                                               all);
  AddInSteps<SpreadAndSquares, double, VarianceFromSquares<1>>(kSampleSquaresFunction, real, all);
  return all;
}

}  // namespace skep
