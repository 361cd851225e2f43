#include "common/error.h"
#include "tables/table_change.h"

namespace skep {

std::unique_ptr<TableChange> BeginDeltaChange(const Table& table, const ChangeRequest&, Catalog&,
                                              const Settings&) {
  throw Error(ErrorCode::kReadOnly, "{} is a Delta table, which is read-only",
              table.QualifiedName());
}

}  // namespace skep
