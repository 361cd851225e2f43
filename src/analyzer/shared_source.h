#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "analyzer/analysis.h"

namespace skep {

// The FROM clause of a multi-insert, whose branches must all see the same rows. It is a registered
// table under kName, which no statement can write. The first branch to be analysed fills it.
class SharedSource final : public Snapshot {
 public:
  static constexpr std::string_view kName{};
  // Runs the plan and holds its rows; or gives null if every run would give the same ones.
  using Keep = std::function<std::shared_ptr<const Snapshot>(const plan::NodePtr&)>;

  SharedSource(const sql::Relation& relation, Keep keep)
      : relation_(relation), keep_(std::move(keep)) {}

  // Null unless `relation` is the statement's shared one.
  static const SharedSource* Find(const Environment& environment, const sql::Relation& relation);
  // `analyze` gives the relation as it is written.
  Source Read(Analysis& analysis, const std::function<Source()>& analyze) const;

  const Schema& schema() const override { return rows_->schema(); }
  const std::vector<size_t>& partition_columns() const override {
    return rows_->partition_columns();
  }
  std::vector<Split> Splits(const ScanFilter& filter) const override {
    return rows_->Splits(filter);
  }

 private:
  const sql::Relation& relation_;
  Keep keep_;
  mutable std::shared_ptr<const Snapshot> rows_;
  mutable std::vector<NamedColumn> names_;
};

}  // namespace skep
