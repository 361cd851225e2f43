#pragma once

#include <memory>

#include "tables/row_matches.h"
#include "tables/shared_write.h"
#include "tables/table_change.h"

namespace skep {

// Takes the rows of the plan of an UPDATE, DELETE or MERGE (AnalyzeRowChange) apart: new rows go to
// the change's writers at once, and the identities of old ones are gathered in bitmaps.
class RowChangeWrite final : public StagedWrite, public SharedWrite {
 public:
  // With `check_cardinality`, Prepare fails if a row of the table came more than once.
  RowChangeWrite(std::unique_ptr<TableChange> change, bool check_cardinality);

  bool Replaces() const override { return true; }
  std::unique_ptr<ChunkWriter> NewWriter() override;
  void Prepare(const std::function<void()>& check) override;
  void Commit() override { change_->Commit(); }
  std::string Warning() const override { return change_->Warning(); }

  std::optional<WriteOrder> Share() override;
  void Adopt(const TaskReport& report) override;

 private:
  std::unique_ptr<TableChange> change_;
  bool check_cardinality_;
  RowMatches matches_;
};

}  // namespace skep
