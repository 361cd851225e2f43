// The syntax tree of statements that look after ACID and Delta tables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/definition.h"

namespace skep::sql {

// ALTER TABLE .. COMPACT
struct Compact {
  TableName table;
  PartitionSpec partition;
  std::string type;  // In lower case.
  bool wait = false;
  PropertyList properties;  // WITH OVERWRITE TBLPROPERTIES
};

struct ShowTransactions {};

struct ShowLocks {
  std::optional<Identifier> database;
  std::optional<TableName> table;
  PartitionSpec partition;
};

struct ShowCompactions {
  std::optional<Identifier> database;
  std::optional<TableName> table;
  PartitionSpec partition;
  std::optional<int64_t> id;
  std::optional<std::string> type;
  std::optional<std::string> status;
  std::optional<int64_t> limit;
};

struct AbortTransactions {
  std::vector<int64_t> ids;
};

// In the statements on Delta tables, a quoted path stands for delta.`path`.
struct Optimize {
  TableName table;
  ExpressionPtr where;
  std::vector<Identifier> zorder_by;
};

struct Vacuum {
  TableName table;
  ExpressionPtr retain_hours;  // Or null.
  bool dry_run = false;
};

struct Restore {
  TableRelation table;  // With a version or a timestamp.
};

struct DescribeHistory {
  TableName table;
  std::optional<int64_t> limit;
};

struct DescribeDetail {
  TableName table;
};

}  // namespace skep::sql
