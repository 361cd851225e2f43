// The syntax tree of statements that create, change and drop things in the catalog.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/query.h"

namespace skep::sql {

// One entry of PARTITION (...).
struct PartitionValue {
  Identifier column;
  std::string comparison = "=";  // Only DROP PARTITION allows another: <> < <= > >= like.
  ExpressionPtr value;           // A constant; null for a dynamic partition column.
};
using PartitionSpec = std::vector<PartitionValue>;

struct ColumnDefinition {
  Identifier name;
  Type type;
  std::string comment;
};

// A constraint written beside a column is given like one written for the table.
struct ConstraintDefinition {
  enum class Kind { kPrimaryKey, kUnique, kForeignKey, kNotNull, kDefault, kCheck };
  Kind kind = Kind::kNotNull;
  SourcePosition position;
  std::string name;  // Empty if unnamed.
  std::vector<Identifier> columns;
  TableName parent;  // For a foreign key.
  std::vector<Identifier> parent_columns;
  ExpressionPtr expression;  // For DEFAULT and CHECK,
  std::string text;          // and as written.
  bool enable = true;
  bool validate = false;
  bool rely = true;
};

struct BucketSpec {
  struct SortColumn {
    Identifier name;
    bool descending = false;
  };
  std::vector<Identifier> columns;
  std::vector<SortColumn> sorted_by;
  int buckets = -1;
};

struct SkewSpec {
  std::vector<Identifier> columns;
  std::vector<std::vector<std::string>> values;
  bool as_directories = false;
};

// The clauses that tables and materialized views share.
struct StorageClauses {
  std::optional<RowFormat> row_format;
  std::optional<StoredAs> stored_as;
  std::optional<std::string> location;
  PropertyList properties;
};

struct CreateDatabase {
  Identifier name;
  bool if_not_exists = false;
  bool external = false;
  std::string comment;
  std::optional<std::string> location;
  std::optional<std::string> managed_location;
  PropertyList properties;
};

struct AlterDatabase {
  Identifier name;
  PropertyList properties;
  std::optional<std::string> location;
  std::optional<std::string> managed_location;
  std::optional<std::string> owner;
};

struct DropDatabase {
  Identifier name;
  bool if_exists = false;
  bool cascade = false;
};

struct CreateTable {
  TableName name;
  bool if_not_exists = false;
  bool temporary = false;
  bool external = false;
  bool transactional = false;
  std::vector<ColumnDefinition> columns;
  std::vector<ConstraintDefinition> constraints;
  std::string comment;
  std::vector<ColumnDefinition> partition_columns;
  std::vector<Identifier> partition_names;  // PARTITIONED BY with no types, for AS SELECT.
  std::optional<BucketSpec> buckets;
  std::optional<SkewSpec> skew;
  StorageClauses storage;
  std::optional<TableName> like;
  // LIKE FILE format 'path'
  std::string like_format;
  std::optional<std::string> like_file;
  QueryPtr query;  // AS SELECT.
};

struct ViewColumn {
  Identifier name;
  std::string comment;
};

// Also ALTER VIEW .. AS.
struct CreateView {
  enum class Mode { kCreate, kIfNotExists, kOrReplace, kAlter };
  Mode mode = Mode::kCreate;
  TableName name;
  std::vector<ViewColumn> columns;
  std::string comment;
  std::vector<Identifier> partition_names;
  PropertyList properties;
  QueryPtr query;
  std::string text;  // The query as written.
};

struct CreateMaterializedView {
  TableName name;
  bool if_not_exists = false;
  bool rewrite = true;
  std::string comment;
  std::vector<Identifier> partition_names;
  std::vector<Identifier> distributed_on;  // CLUSTERED ON sets both lists.
  std::vector<Identifier> sorted_on;
  StorageClauses storage;
  QueryPtr query;
  std::string text;
};

struct AlterMaterializedView {
  enum class Action { kRebuild, kEnableRewrite, kDisableRewrite };
  TableName name;
  Action action = Action::kRebuild;
};

enum class ObjectKind { kTable, kView, kMaterializedView };

struct DropTable {
  ObjectKind kind = ObjectKind::kTable;
  TableName name;
  bool if_exists = false;
  bool purge = false;
};

struct CreateMacro {
  Identifier name;
  std::vector<ColumnDefinition> parameters;
  ExpressionPtr body;
};

struct DropMacro {
  Identifier name;
  bool if_exists = false;
};

struct CreateFunction {
  TableName name;
  bool temporary = false;
  std::string class_name;
  // USING JAR '...', FILE '...'
  std::vector<std::string> jars;
  std::vector<std::string> files;
};

struct DropFunction {
  TableName name;
  bool temporary = false;
  bool if_exists = false;
};

struct ReloadFunctions {};

// What ALTER TABLE and ALTER VIEW can do.
namespace alter {

struct Rename {
  TableName to;
};
struct SetProperties {
  PropertyList properties;
  bool statistics = false;  // UPDATE STATISTICS SET (...)
};
struct UnsetProperties {
  std::vector<std::string> keys;
  bool if_exists = false;
};
struct SetSerde {
  std::string serde;  // Empty for SET SERDEPROPERTIES.
  PropertyList properties;
};
struct UnsetSerdeProperties {
  std::vector<std::string> keys;
};
struct SetFileFormat {
  StoredAs format;
};
struct SetLocation {
  std::string location;
};
struct SetOwner {
  std::string owner;
};
struct AddColumns {
  std::vector<ColumnDefinition> columns;
  bool replace = false;
  bool cascade = false;
};
struct ChangeColumn {
  Identifier old_name;
  ColumnDefinition column;
  bool has_comment = false;
  std::vector<ConstraintDefinition> constraints;
  bool first = false;
  std::optional<Identifier> after;
  bool cascade = false;
};
struct DropColumn {
  Identifier name;
  bool if_exists = false;
  bool cascade = false;
};
struct UpdateColumns {
  bool cascade = false;
};
struct ChangePartitionColumn {
  ColumnDefinition column;
};
struct SetColumnStatistics {
  Identifier column;
  PropertyList properties;
};
struct AddConstraint {
  ConstraintDefinition constraint;
};
struct DropConstraint {
  Identifier name;
};
struct SetBuckets {
  BucketSpec spec;  // No columns and -1 for NOT CLUSTERED; no columns for INTO n BUCKETS.
};
struct NotSorted {};
struct SetSkew {
  SkewSpec spec;  // No columns for NOT SKEWED.
};
struct NotStoredAsDirectories {};
struct AddPartitions {
  struct Entry {
    PartitionSpec spec;
    std::optional<std::string> location;
  };
  std::vector<Entry> partitions;
  bool if_not_exists = false;
};
struct DropPartitions {
  std::vector<PartitionSpec> specs;
  bool if_exists = false;
  bool purge = false;
};
struct RenamePartition {
  PartitionSpec to;
};
struct ExchangePartition {
  PartitionSpec spec;
  TableName source;
};
struct Touch {};
struct Concatenate {};

using Action = std::variant<Rename, SetProperties, UnsetProperties, SetSerde, UnsetSerdeProperties,
                            SetFileFormat, SetLocation, SetOwner, AddColumns, ChangeColumn,
                            DropColumn, UpdateColumns, ChangePartitionColumn, SetColumnStatistics,
                            AddConstraint, DropConstraint, SetBuckets, NotSorted, SetSkew,
                            NotStoredAsDirectories, AddPartitions, DropPartitions, RenamePartition,
                            ExchangePartition, Touch, Concatenate>;

}  // namespace alter

struct AlterTable {
  ObjectKind kind = ObjectKind::kTable;
  TableName name;
  PartitionSpec partition;  // Empty when the action is for the table.
  alter::Action action;
};

// MSCK [REPAIR] TABLE, and ALTER TABLE .. RECOVER PARTITIONS.
struct RepairTable {
  TableName name;
  PartitionSpec partition;
  bool repair = false;  // Otherwise only report.
  bool add = true;
  bool drop = false;
};

struct AnalyzeTable {
  TableName name;
  PartitionSpec partition;
  bool no_scan = false;
  bool for_columns = false;
  std::vector<Identifier> columns;  // Empty means all.
};

}  // namespace skep::sql
