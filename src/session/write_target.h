#pragma once

#include "analyzer/analyzer.h"
#include "sql/query.h"

namespace skep {

// The table that INSERT, LOAD DATA or TRUNCATE names. Refuses a materialized view.
Table ResolveWriteTarget(const sql::TableName& name, const Environment& environment);

}  // namespace skep
