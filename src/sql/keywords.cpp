#include <algorithm>

#include "sql/lexer.h"
#include "sql/script.h"

namespace skep::sql {
namespace {

// clang-format off
// Only the words that shape a statement. Hive reserves more, such as DATE and USER, but tables that
// other systems wrote often have columns so named.
constexpr std::string_view kReserved[] = {
    "ALL", "AND", "AS", "BETWEEN", "BY", "CASE", "CAST", "CREATE", "CROSS", "DISTINCT", "DIV",
    "ELSE", "END", "EXCEPT", "EXISTS", "FALSE", "FROM", "FULL", "GROUP", "HAVING", "IN", "INNER",
    "INSERT", "INTERSECT", "INTO", "IS", "JOIN", "LATERAL", "LEFT", "LIKE", "MINUS", "NOT", "NULL",
    "ON", "OR", "ORDER", "OUTER", "OVER", "PARTITION", "REGEXP", "RIGHT", "RLIKE", "SELECT",
    "TABLE", "TABLESAMPLE", "THEN", "TRUE", "UNION", "UNIQUEJOIN", "USING", "VALUES", "WHEN",
    "WHERE", "WINDOW", "WITH"};

constexpr std::string_view kKeywords[] = {
    "ABORT", "ADD", "AFTER", "ALL", "ALTER", "ANALYZE", "AND", "ANTI", "ANY", "ARCHIVE", "ARRAY",
    "AS", "ASC", "AUTHORIZATION", "BETWEEN", "BIGINT", "BINARY", "BOOLEAN", "BOTH", "BUCKET",
    "BUCKETS", "BY", "CACHE", "CASCADE", "CASE", "CAST", "CATALOG", "CATALOGS", "CHANGE", "CHAR",
    "CHECK", "CLUSTER", "CLUSTERED", "COLLECTION", "COLUMN", "COLUMNS", "COMMENT", "COMMIT",
    "COMPACT", "COMPACTIONS", "COMPUTE", "CONCATENATE", "CONF", "CONSTRAINT", "CONVERT", "COST",
    "CREATE", "CROSS", "CUBE", "CURRENT", "CURRENT_DATE", "CURRENT_TIMESTAMP", "DATA", "DATABASE",
    "DATABASES", "DATE", "DAY", "DAYOFWEEK", "DBPROPERTIES", "DDL", "DEBUG", "DEC", "DECIMAL",
    "DEFAULT", "DEFINED", "DELETE", "DELIMITED", "DEPENDENCY", "DESC", "DESCRIBE", "DETAIL",
    "DIRECTORIES", "DIRECTORY", "DISABLE", "DISTINCT", "DISTRIBUTE", "DISTRIBUTED", "DIV", "DOUBLE",
    "DOW", "DROP", "ELSE", "ENABLE", "END", "ENFORCED", "ESCAPED", "EXCEPT", "EXCHANGE", "EXECUTE",
    "EXISTS", "EXPLAIN", "EXPORT", "EXPRESSION", "EXTENDED", "EXTERNAL", "EXTRACT", "FALSE",
    "FIELDS", "FILE", "FILEFORMAT", "FILES", "FIRST", "FLOAT", "FOLLOWING", "FOR", "FORCE",
    "FOREIGN", "FORMAT", "FORMATTED", "FROM", "FULL", "FUNCTION", "FUNCTIONS", "GRANT", "GROUP",
    "GROUPING", "HAVING", "HOUR", "IF", "IGNORE", "IMPORT", "IN", "INDEX", "INDEXES", "INNER",
    "INPATH", "INPUTFORMAT", "INSERT", "INT", "INTEGER", "INTERSECT", "INTERVAL",
    "INTERVAL_DAY_TIME", "INTERVAL_YEAR_MONTH", "INTO", "IS", "ITEMS", "JOIN", "KEY", "KEYS",
    "KILL", "LAST", "LATERAL", "LEADING", "LEFT", "LIKE", "LIMIT", "LINES", "LIST", "LOAD", "LOCAL",
    "LOCATION", "LOCK", "LOCKS", "LOGICAL", "MACRO", "MANAGED", "MANAGEDLOCATION", "MAP",
    "MATERIALIZED", "MERGE", "METADATA", "MINUS", "MINUTE", "MONTH", "MSCK", "NORELY", "NOSCAN",
    "NOT", "NOVALIDATE", "NULL", "NULLS", "NUMERIC", "OF", "OFFSET", "ON", "ONLY", "OPERATOR",
    "OPTIMIZE", "OR", "ORDER", "OUT", "OUTER", "OUTPUTFORMAT", "OVER", "OVERWRITE", "OWNER",
    "PARTITION", "PARTITIONED", "PARTITIONS", "PERCENT", "PLAN", "PRECEDING", "PRECISION",
    "PREPARE", "PRIMARY", "PURGE", "QUALIFY", "QUARTER", "QUERY", "RANGE", "REAL", "REBUILD",
    "RECORDREADER", "RECORDWRITER", "RECOVER", "RECURSIVE", "REDUCE", "REFERENCES", "REGEXP",
    "RELOAD", "RELY", "REMOTE", "RENAME", "REPAIR", "REPLACE", "REPLICATION", "RESET", "RESPECT",
    "RESTRICT", "REVOKE", "REWRITE", "RIGHT", "RLIKE", "ROLE", "ROLES", "ROLLBACK", "ROLLUP", "ROW",
    "ROWS", "SCHEMA", "SCHEMAS", "SECOND", "SELECT", "SEMI", "SERDE", "SERDEPROPERTIES", "SET",
    "SETS", "SHOW", "SKEWED", "SMALLINT", "SOME", "SORT", "SORTED", "SOURCE", "SPEC", "START",
    "STATISTICS", "STORED", "STRING", "STRUCT", "SUMMARY", "SYNC", "SYSTEM_TIME", "SYSTEM_VERSION",
    "TABLE", "TABLES", "TABLESAMPLE", "TBLPROPERTIES", "TEMPORARY", "TERMINATED", "THEN", "TIME",
    "TIMESTAMP", "TIMESTAMPLOCALTZ", "TINYINT", "TO", "TOUCH", "TRAILING", "TRANSACTIONAL",
    "TRANSACTIONS", "TRANSFORM", "TRIM", "TRUE", "TRUNCATE", "UNARCHIVE", "UNBOUNDED", "UNION",
    "UNIONTYPE", "UNIQUE", "UNIQUEJOIN", "UNKNOWN", "UNLOCK", "UNSET", "UPDATE", "USE", "USER",
    "USING", "VACUUM", "VALIDATE", "VALUES", "VARCHAR", "VARIANT", "VECTORIZATION", "VERSION",
    "VIEW", "VIEWS", "VOID", "WEEK", "WHEN", "WHERE", "WINDOW", "WITH", "WITHIN", "YEAR", "ZONE"};
// clang-format on

static_assert(std::ranges::is_sorted(kReserved) && std::ranges::is_sorted(kKeywords));

}  // namespace

bool IsReserved(std::string_view word) { return std::ranges::binary_search(kReserved, word); }
bool IsKeyword(std::string_view word) { return std::ranges::binary_search(kKeywords, word); }
std::span<const std::string_view> Keywords() { return kKeywords; }

}  // namespace skep::sql
