#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "common/error.h"
#include "tables/delta/table_version.h"
#include "tables/row_rules.h"

// A Delta table's definition, between the catalog's terms and the log's.
namespace skep::delta {

// The columns that the change feed adds.
inline constexpr std::string_view kChangeType = "_change_type";
inline constexpr std::string_view kCommitVersion = "_commit_version";
inline constexpr std::string_view kCommitTimestamp = "_commit_timestamp";

// The parameter in which the catalog has the id of a table that Skep created.
inline constexpr std::string_view kOwnId = "skep.delta.id";

// Whether a table's parameter is only the catalog's. The others are properties in the log too.
bool IsCatalogParameter(std::string_view key);

// What a new table will be at its first commit. Its columns are in the order of `table`'s data and
// then partition columns, except that a partition column may be among the former. Refuses a
// location that is not empty, and whatever Delta cannot hold.
std::shared_ptr<const TableVersion> NewTableVersion(const Table& table);
Error LocationTaken(std::string_view root);

// The definition of `base` with other metadata, and the protocol and the column mapping that this
// needs. Refuses metadata that would make the table invalid.
TableVersion Redefined(const TableVersion& base, Metadata metadata);

// An enabled NOT NULL or CHECK, which the log holds. The catalog holds the other constraints, and
// these two ignore them.
bool IsLogConstraint(const Constraint& constraint);
void AddConstraint(const Constraint& constraint, Metadata& metadata);
void DropConstraint(const Constraint& constraint, Metadata& metadata);

// The log's rules, with the catalog's defaults. With `adds_rows`, refuses a table that has a rule
// which Skep cannot evaluate exactly; without, it leaves out the rules.
RowRules RulesOf(const TableVersion& version, const Table& table, bool adds_rows);

// The table as the catalog is to have it: with all of the log's columns as data columns, and
// without the properties and constraints that the log has.
Table CatalogEntry(const TableVersion& version, Table table);
// The inverse, in which the NOT NULL of a column c is named nn_c.
Table WithLogDefinition(const TableVersion& version, Table table);

// The latest version of a table that statements may change. Refuses any other, naming the switch.
std::shared_ptr<const TableVersion> LoadWritable(const Table& table, const Settings& settings);

}  // namespace skep::delta
