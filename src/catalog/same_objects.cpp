#include "catalog/same_objects.h"

#include "catalog/record.h"

namespace skep {

bool Same(const Schema& left, const Schema& right) {
  return Same(Storage{.columns = left}, Storage{.columns = right});
}

bool Same(const Storage& left, const Storage& right) {
  return left.location == right.location && EncodeRecord(left) == EncodeRecord(right);
}

bool Same(const Database& left, const Database& right) {
  return left.location == right.location && EncodeRecord(left) == EncodeRecord(right);
}

bool Same(Table left, Table right) {
  for (Table* table : {&left, &right}) {
    table->constraints.clear();
    table->statistics.clear();
  }
  return left.QualifiedName() == right.QualifiedName() && Same(left.storage, right.storage) &&
         EncodeRecord(left) == EncodeRecord(right);
}

bool Same(const Partition& left, const Partition& right) {
  return left.parameters == right.parameters && Same(left.storage, right.storage);
}

}  // namespace skep
