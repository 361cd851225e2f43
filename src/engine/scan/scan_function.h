#pragma once

#include <optional>

#include "vector/physical.h"

namespace duckdb {
class LogicalGet;
class LogicalOperator;
}  // namespace duckdb

namespace skep {

class ScanScope;
struct RowTest;

// skep_scan(n) reads the table of QueryState::scopes[n]. It is the one scan, for every kind of
// table and format.
inline constexpr const char* kScanFunction = "skep_scan";
duckdb::TableFunction ScanFunction();

// In a scan's profile: its table's name and, once it has run, its number in QueryState::reports.
inline constexpr const char* kTableDetail = "Table";
inline constexpr const char* kReportDetail = "Report";

// Null if the operator is not this scan.
ScanScope* ScopeOf(const duckdb::LogicalGet& get);
// The scan whose rows `node` only filters and projects, or null.
duckdb::LogicalGet* ScanUnder(duckdb::LogicalOperator& node);
// The table's column that an expression stands for, over rows that have a ScanUnder them.
std::optional<size_t> ScannedColumn(const duckdb::Expression& key, duckdb::LogicalOperator& rows);
void SetScope(duckdb::LogicalGet& get, std::shared_ptr<ScanScope> scope);
// A copy of the plan has neither of these. Columns are positions in the table.
void AddSieve(duckdb::LogicalGet& get, RowTest sieve);
// Makes the scan fail on a value that contradicts the statistics that it gave for the column.
void CheckClaim(duckdb::LogicalGet& get, size_t column);

}  // namespace skep
