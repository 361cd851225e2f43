#pragma once

#include <limits>
#include <map>
#include <optional>

#include "cluster/plan_walk.h"
#include "engine/survey.h"

namespace skep::cluster {

// An equality between the two sides of a join.
struct JoinKey {
  ExpressionPtr left;
  ExpressionPtr right;
  plan::Comparison comparison = plan::Comparison::kEqual;
};
using JoinKeys = std::vector<JoinKey>;

// Those of the conditions that are such. With `others`, the rest go there.
JoinKeys KeysAmong(const Expressions& conditions, const ColumnSet& left, const ColumnSet& right,
                   Expressions* others = nullptr);

double BytesPerRow(const Columns& columns);

// Guesses at numbers of rows, from the files' statistics and the assumption that tables join on
// keys. They choose among plans that all give the same answer.
class Estimates {
 public:
  void NoteScanned(const plan::Column& column, const ScanSurvey::Column& survey, double table_rows);
  void NoteComputed(const plan::Column& column, const ExpressionPtr& value);

  // The share of rows that pass all the conditions.
  double Passing(const Expressions& conditions) const;
  // How many different values the keys may have, on the side that has fewer.
  double KeyValues(const JoinKeys& keys) const;
  double Groups(const Expressions& keys, double rows) const;

 private:
  using Bounds = std::pair<double, double>;
  struct Facts {
    double values = std::numeric_limits<double>::infinity();
    double table_rows = std::numeric_limits<double>::infinity();
    std::optional<Bounds> bounds;
  };

  Facts Of(const ExpressionPtr& value) const;
  double PassingOne(const ExpressionPtr& condition,
                    std::map<plan::ColumnId, Bounds>& narrowed) const;
  double PassingRange(const plan::Expression& comparison,
                      std::map<plan::ColumnId, Bounds>& narrowed) const;
  double PassingValue(const ExpressionPtr& value) const;

  std::map<plan::ColumnId, Facts> facts_;
};

}  // namespace skep::cluster
