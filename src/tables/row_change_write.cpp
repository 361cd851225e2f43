#include "tables/row_change_write.h"

#include "common/error.h"
#include "tables/removed_rows.h"

namespace skep {

RowChangeWrite::RowChangeWrite(std::unique_ptr<TableChange> change, bool check_cardinality)
    : change_(std::move(change)),
      check_cardinality_(check_cardinality),
      matches_(change_->rules().columns.size(), change_->rules().table.partition_columns) {}

std::unique_ptr<ChunkWriter> RowChangeWrite::NewWriter() {
  return matches_.NewWriter([this](RowAction action) {
    return action == RowAction::kInsert ? change_->NewWriter() : change_->NewUpdateWriter();
  });
}

std::optional<WriteOrder> RowChangeWrite::Share() {
  std::optional<WriteOrder> order = dynamic_cast<SharedWrite&>(*change_).Share();
  if (order) order->new_row_width = change_->rules().columns.size();
  return order;
}

void RowChangeWrite::Adopt(const TaskReport& report) {
  matches_.Add(report.matches);
  dynamic_cast<SharedWrite&>(*change_).Adopt(report);
}

void RowChangeWrite::Prepare(const std::function<void()>& check) {
  RemovedRows removed;
  if (matches_.Take(removed) && check_cardinality_) {
    throw Error(ErrorCode::kCardinality,
                "Cardinality violation in MERGE: more than one source row matches a row of {}",
                change_->rules().table.QualifiedName())
        .Remedy("Make the source's rows unique on the columns of ON.");
  }
  change_->Remove(std::move(removed));
  change_->Prepare(check);
}

}  // namespace skep
