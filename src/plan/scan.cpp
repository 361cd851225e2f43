#include "plan/scan.h"

namespace skep::plan {

Schema ScanColumns(const Snapshot& snapshot) {
  Schema columns = snapshot.schema();
  columns.push_back({.name = "input__file__name", .type = TypeKind::kString});
  columns.push_back({.name = "block__offset__inside__file", .type = TypeKind::kBigInt});
  if (snapshot.HasRowIds()) {
    columns.push_back({.name = "row__id",
                       .type = Type::Struct({{.name = "writeid", .type = TypeKind::kBigInt},
                                             {.name = "bucketid", .type = TypeKind::kInt},
                                             {.name = "rowid", .type = TypeKind::kBigInt}})});
  }
  return columns;
}

}  // namespace skep::plan
