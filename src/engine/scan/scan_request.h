#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/scan/scan_scope.h"
#include "tables/column_adapter.h"

namespace duckdb {
struct ColumnIndex;
class TableFilterSet;
}  // namespace duckdb

namespace skep {

class KeySieve;

// One column that a scan returns or filters on.
struct ScanColumn {
  size_t column = 0;  // in TableSource::columns()
  std::vector<FieldUse> uses;
  Predicate predicate;
};

// What a row must pass: a condition, whose references are positions in `columns`, or else a sieve.
struct RowTest {
  std::vector<size_t> columns;
  ScanScope::Condition condition;
  std::shared_ptr<KeySieve> sieve;
  std::vector<uint64_t> key_offsets;
};

// What one scan decodes and tests.
struct ScanRequest {
  // `filters` may be null. `to_take` and the columns of `sieves` are positions in the table.
  ScanRequest(const ScanScope& scope, std::span<const duckdb::ColumnIndex> indexes,
              const duckdb::TableFilterSet* filters, std::span<const RowTest> sieves = {},
              std::span<const size_t> to_take = {});

  std::vector<ScanColumn> columns;  // those of `indexes`, and then those that are taken or tested
  std::vector<RowTest> tests;       // their columns are positions in `columns`
  std::vector<size_t> taken;        // positions in `columns`
};

}  // namespace skep
