#pragma once

#include "session/context.h"
#include "sql/definition.h"
#include "sql/statement.h"

// The Delta parts of the statements that every kind of table has.
namespace skep {

namespace delta {
class Revision;
}

// The table that a statement for Delta tables names. One given by its path has no name.
Table ResolveDeltaTable(const sql::TableName& name, std::string_view verb, const Context& context);

// For showing a definition: a Delta table with its log's columns, properties and constraints. If
// the log cannot be read, it warns and leaves the table as it is.
Table WithDeltaDefinition(Table table, const Context& context);

// Runs `commit`, which commits the revision and changes the catalog: the parameters under `keys`
// before that, or by delta::StoreEntry after it. If it stops halfway, the catalog follows the log.
void CommitDefinition(delta::Revision& revision, const Table& table,
                      std::span<const std::string> keys, const Context& context,
                      const std::function<void()>& commit);

// A query in which the name `version` stands for the rows of a version that pass `where`, if given.
AnalyzedQuery AnalyzeOverVersion(const std::string& query, const Table& table, int64_t version,
                                 sql::ExpressionPtr where, const Context& context);

void WarnOf(const delta::Revision& revision, const Context& context);

// Whether Skep created this Delta table, so that dropping it deletes its folder.
bool IsOwnDeltaTable(const Table& table);
// Why the folder of such a table is not to be deleted after all, if there is a reason.
std::string ReasonToKeepDeltaTable(const Table& table, const Settings& settings);

// CREATE TABLE without a query. `table` has its columns and parameters.
void CreateDeltaTable(const sql::CreateTable& create, Table table, const Context& context);

void TruncateDeltaTable(const sql::Truncate& truncate, const Table& table,
                        const Environment& environment);

// delta_alter.cpp. Returns false, having done nothing, if the statement is only for the catalog.
bool AlterDeltaLog(const sql::AlterTable& statement, const Context& context);

// For statements that copy a Delta table's rows: throws if the user may not read one of its files.
void RequireReadableFiles(const Table& table, const Environment& environment);

}  // namespace skep
