#pragma once

#include <map>
#include <optional>

#include "cluster/cut.h"
#include "cluster/estimates.h"
#include "tables/hive/buckets.h"

namespace skep::cluster {

// Which rows are known to be in one task: those that agree on some keys.
struct Spread {
  std::vector<ColumnSet> keys;  // for each, the columns that have it; none if nothing is known
  // If set, that holds only once these slots are divided by buckets. Else the rows were shuffled.
  std::optional<Bucketing> buckets;
  std::set<size_t> slots;
};

// The top of a stage that is still growing.
struct Part {
  NodePtr node;
  Columns columns;  // those of the node's that are needed
  // Whether each task has a share of the rows. If not, whoever computes the node gets all.
  bool is_divided = false;
  Spread spread;
  double rows = 1;
  double read_bytes = 0;  // of its slots

  double bytes() const { return rows * BytesPerRow(columns); }
};

// Goes through a plan from its scans up, and ends a stage wherever an operator needs its rows in
// other places than they are. The plan has been through the rewrites.
class Cutter {
 public:
  Cutter(const Settings& settings, Surveyor& surveyor, const Surroundings& surroundings,
         ColumnMaker& columns);

  std::optional<StagedPlan> Cut(const NodePtr& plan);

 private:
  // cutter.cpp. The node takes no columns from outside.
  Part Place(const NodePtr& node);
  Part PlaceScan(const plan::Node& filter);
  Part PlaceShared(const plan::Node& node, const plan::SharedQuery& shared);
  Part PlaceFilter(const plan::Node& node, const plan::Filter& filter);
  Part PlaceUnary(plan::Node node, Part input);
  Part PlaceSort(const plan::Node& node, const plan::Sort& sort, Part input);
  // The node over the part, wherever that is.
  Part Apply(const plan::Node& node, Part input);
  // Adds the value as a column, unless it is one, and returns that.
  plan::Column Extend(Part& part, const ExpressionPtr& value);
  void PlaceRoot(const NodePtr& plan);
  bool IsPrivate(size_t slot);
  void CountTasks();

  // cut_exchanges.cpp
  Part EndStage(Part part, Stage stage);
  // These three give the whole of the rows: for the coordinator, as the rows of a finished stage,
  // and for every task, each of which must get the same.
  Part Gathered(Part part);
  Part Finished(Part part);
  Part Copied(Part part);
  Part Shuffled(Part part, const Expressions& keys,
                std::optional<Partitioning::Buckets> buckets = {});
  // Whether rows that agree on these are in one task, if need be by dividing by buckets.
  bool IsGroupedBy(Part& part, const Expressions& keys);
  // Makes that so, by a shuffle or else by gathering.
  Part GroupedBy(Part part, const Expressions& keys);
  bool DivideByBuckets(Spread& spread, int32_t buckets, double read_bytes);
  size_t TasksFor(double read_bytes);
  // Whether the part may be copied when the only other way is to gather `other`.
  bool MayCopy(const Part& part, const Part& other);

  // cut_joins.cpp
  Part PlaceInnerJoins(const plan::Node& top);
  Part Join(plan::Join::Kind kind, Part left, Part right, const Expressions& conditions);
  double JoinedRows(const Part& left, const Part& right, const Expressions& conditions) const;
  // Brings rows that agree on the keys together. A side that is "optional" has no row that matters
  // without a match, so any number of tasks may get it.
  void BringTogether(Part& left, Part& right, const JoinKeys& keys, bool left_is_optional,
                     bool right_is_optional);
  bool AreTogether(Part& left, Part& right, const JoinKeys& keys);
  bool IsWorthCopying(const Part& part, const Part& other, const JoinKeys& keys);
  // Drops the rows of `large` that match none of `small`, if few would be left. `large` is left.
  void Reduce(Part& large, Part& small, const JoinKeys& keys);

  // cut_groups.cpp
  Part PlaceAggregate(const plan::Node& node, Part input);
  Part AggregateInSteps(const plan::Node& node, Part input);
  Part PlaceWindow(const plan::Node& node, Part input);
  Part PlaceSetOperation(const plan::Node& node, const plan::SetOperation& operation);
  Part Distinct(Part part);

  // cut_subqueries.cpp. These may move the input, on which the result is then to be computed.
  void PlaceSubqueries(plan::Node::Operator& op, Part& input);
  ExpressionPtr PlaceSubquery(const plan::Expression& expression, Part& input);
  NodePtr PlaceByCorrelation(const NodePtr& subquery, Part& input);
  NodePtr PlaceWholly(const NodePtr& query, Part& input);

  const Settings& settings_;
  Surveyor& surveyor_;
  const Surroundings& surroundings_;
  ColumnMaker& columns_;
  double small_bytes_;
  double broadcast_bytes_;
  std::optional<size_t> slots_;
  bool has_local_code_ = false;
  Estimates estimates_;
  StagedPlan staged_;
  std::map<size_t, plan::Scan> tables_;  // by slot
  std::map<const plan::Node*, Part> shared_;
};

}  // namespace skep::cluster
