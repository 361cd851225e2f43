#pragma once

#include <optional>

#include "catalog/table.h"
#include "common/settings.h"
#include "sql/query.h"

// From ROW FORMAT and STORED AS to the classes and SerDe parameters of a Storage.
namespace skep {

// The storage that `STORED AS format` gives, with no columns or location.
Storage StorageOfFormat(std::string_view format, const Settings& settings);

// Changes only what the clauses give. STORED BY is not handled here.
void ApplyStorageClauses(const std::optional<sql::RowFormat>& row_format,
                         const std::optional<sql::StoredAs>& stored_as, const Settings& settings,
                         Storage& storage);

void SetProperties(const sql::PropertyList& list, Properties& properties);

}  // namespace skep
