#include "catalog/remote/merge.h"

#include "catalog/same_objects.h"
#include "common/error.h"
#include "common/properties.h"

namespace skep::remote {
namespace {

template <typename Object, typename... Fields>
void MergeFields(const Object& before, const Object& now, Object& after,
                 Fields Object::*... fields) {
  const auto merge = [&](auto field) {
    if (after.*field == before.*field) after.*field = now.*field;
  };
  (merge(fields), ...);
}

Properties MergedParameters(const Properties& before, Properties now, const Properties& after) {
  for (const auto& [key, value] : before) {
    if (!after.contains(key)) now.erase(key);
  }
  for (const auto& [key, value] : after) {
    if (Lookup(before, key) != value) now[key] = value;
  }
  return now;
}

template <typename Object>
void MergeStored(const Object& before, const Object& now, Object& after) {
  const bool is_stored_anew = !Same(before.storage, now.storage);
  if (Same(before.storage, after.storage)) {
    after.storage = now.storage;
  } else if (is_stored_anew) {
    throw Error(ErrorCode::kCatalog, "Another client altered what is stored at {} meanwhile",
                before.storage.location);
  }
  MergeFields(before, now, after, &Object::carried);
  after.parameters = MergedParameters(before.parameters, now.parameters, after.parameters);
  for (const char* key : {kAccuracy, "numRows", "totalSize"}) {
    if (is_stored_anew || Lookup(before.parameters, key) != Lookup(now.parameters, key)) {
      after.parameters.erase(kAccuracy);
    }
  }
}

}  // namespace

Database Merged(const Database& before, const Database& now, Database after) {
  MergeFields(before, now, after, &Database::comment, &Database::location, &Database::owner,
              &Database::carried);
  after.parameters = MergedParameters(before.parameters, now.parameters, after.parameters);
  return after;
}

Table Merged(const Table& before, const Table& now, Table after) {
  MergeStored(before, now, after);
  MergeFields(before, now, after, &Table::owner, &Table::kind, &Table::view_text,
              &Table::view_database, &Table::view_expanded_text, &Table::view_column_names,
              &Table::view_sources);
  if (Same(before.partition_columns, after.partition_columns)) {
    after.partition_columns = now.partition_columns;
  }
  return after;
}

Partition Merged(const Partition& before, const Partition& now, Partition after) {
  MergeStored(before, now, after);
  return after;
}

}  // namespace skep::remote
