#pragma once

#include "analyzer/analyzer.h"
#include "engine/engine.h"
#include "session/staged_run.h"
#include "sql/statement.h"

// The statements that write data. One that fails or is cancelled leaves its table as it was.
namespace skep {

WriteOutcome RunInsert(const sql::Insert& insert, const Environment& environment, Engine& engine);

void RunLoadData(const sql::LoadData& load, const Environment& environment, Engine& engine);
void RunTruncate(const sql::Truncate& truncate, const Environment& environment);
// TRUNCATE TABLE ... COLUMNS, which makes them NULL in every row.
void RunTruncateColumns(const sql::Truncate& truncate, const Environment& environment,
                        Engine& engine);
// Throws for an external table whose files are not the statement's to change.
void RequireTruncatable(const sql::Truncate& truncate, const Table& table);

// CREATE TABLE AS SELECT, and a new materialized view. `table` is complete but not yet in the
// catalog, which it enters only together with its rows. The query gives the data columns and then
// the partition columns.
void CreateTableAs(const Table& table, const sql::Query& query, const Environment& environment,
                   Engine& engine);

// Replaces all rows of a table or materialized view, as REBUILD does.
void ReplaceRows(const Table& table, const sql::Query& query, const Environment& environment,
                 Engine& engine);

}  // namespace skep
