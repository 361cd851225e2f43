#pragma once

#include "analyzer/analyzer.h"
#include "engine/engine.h"
#include "sql/statement.h"

namespace skep {

// The environment's registered tables and, if the statement has several branches, their FROM
// clause as a SharedSource. All arguments must outlive the result.
RegisteredTables WithSharedSource(const sql::Insert& insert, const Environment& environment,
                                  Engine& engine);

}  // namespace skep
