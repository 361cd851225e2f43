#include "common/error.h"
#include "tables/table_change.h"

namespace skep {

std::unique_ptr<TableChange> BeginAcidChange(const Table&, const ChangeRequest&, Catalog&,
                                             Transaction&, const Settings&) {
  throw Error(ErrorCode::kUnsupported, "Writing to a transactional table is not supported");
}

}  // namespace skep
