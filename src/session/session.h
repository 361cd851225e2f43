#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/settings.h"
#include "fs/access.h"
#include "sql/parameter.h"
#include "types/time_zone.h"
#include "types/value.h"
#include "vector/chunk_writer.h"

namespace skep {

struct ResultColumn {
  std::string name;   // bare
  std::string label;  // Hive's: table.column for the columns of a *
  Type type;
};

// Receives what a statement returns, on the thread that runs it.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  // Called once before any rows, and not at all for a statement that has no result.
  virtual void Begin(std::span<const ResultColumn> columns, const TimeZone& zone) = 0;
  // One vector of values per column, all of one length.
  virtual void Rows(std::span<const std::vector<Value>> columns) = 0;
  // Asked after Begin. A query gives its rows to this writer instead, if there is one, and does not
  // close it. Other statements still call Rows.
  virtual ChunkWriter* Vectors() { return nullptr; }
  virtual void Warn(std::string_view message) = 0;
  // How many rows an INSERT, UPDATE, DELETE or MERGE has written or removed, if it succeeds.
  virtual void Changed(int64_t /*rows*/) {}
};

// What takes a result's rows may throw this to end a query early, which is no failure.
struct NoMoreRowsWanted {};

// What can be told of a statement without running it.
struct StatementTraits {
  bool returns_rows = false;
  bool reads_data = false;  // rather than only the catalog and the session
  bool all_or_nothing = true;
  bool changes_rows = false;  // INSERT, UPDATE, DELETE, MERGE or TRUNCATE
};

class IgnoredResult : public ResultSink {
 public:
  void Begin(std::span<const ResultColumn> /*columns*/, const TimeZone& /*zone*/) override {}
  void Rows(std::span<const std::vector<Value>> /*columns*/) override {}
  void Warn(std::string_view /*message*/) override {}
};

struct SessionOptions {
  std::string warehouse;
  std::string metastore;  // a URI; empty for the catalog in the warehouse
  Settings settings;
  Properties variables;  // the hivevar namespace
  std::string user;      // by default the process's
  Access access;
  // Whether other users share the process, whose threads and memory limit are then fixed.
  bool served = false;
};

// Lines of text to add to an ACID or Delta table as one commit. Each is a row of all its columns.
struct IngestBatch {
  enum class Format : uint8_t { kDelimited, kJson };

  std::string table;  // as in a statement
  Format format = Format::kDelimited;
  char delimiter = ',';
  std::string_view lines;
  // With a writer, the batch is taken only if its number is above that of the writer's last.
  std::string writer;
  int64_t number = 0;
  // If set, a batch that is taken must come straight after this one; 0 stands for none.
  std::optional<int64_t> follows;
};

class Catalog;
struct Context;
struct SessionState;
class Snapshot;
struct Table;
class TransactionScope;
namespace sql {
struct Statement;
}

// The public API: one user's connection to a warehouse. One statement runs at a time.
class Session {
 public:
  explicit Session(SessionOptions options);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Replaces ${hivevar:x}, ${hiveconf:x}, ${env:x}, ${system:x} and ${x}.
  std::string Substitute(std::string_view text) const;
  // Runs one statement, already substituted. Throws only Error, with positions in `statement`.
  // `overlay` holds settings for this statement alone.
  void Execute(std::string_view statement, ResultSink& sink, const Properties& overlay = {});
  // Runs it once for each set of values for its ? marks. An INSERT of VALUES runs only once, with
  // all the rows.
  void Execute(std::string_view statement, std::span<const sql::Parameters> runs, ResultSink& sink,
               const Properties& overlay = {});
  // Throws for a syntax error.
  StatementTraits TraitsOf(std::string_view statement,
                           const sql::Parameters& parameters = {}) const;
  // As SET and USE do.
  void Set(std::string_view key, const std::string& value);
  void Use(std::string_view database);
  // Lets queries read `rows` under a name, before any table of the catalog. Null frees the name.
  void Register(std::string_view name, std::shared_ptr<const Snapshot> rows);

  // Runs `work` as a statement of DDL is run, for a caller that has objects in place of text.
  void Define(const std::function<void(Context&)>& work, ResultSink& sink);

  // Whether BEGIN has had no COMMIT or ROLLBACK yet. Destroying the session then rolls back.
  bool InTransaction() const;
  // For a statement that the client itself has failed on: the open transaction must not commit.
  void FailTransaction();

  // Returns false, having changed nothing, for a batch that the table has already. A line that does
  // not fit the table is an error, and then none of the batch is taken.
  bool Ingest(const IngestBatch& batch, ResultSink& sink);
  // The number of the last batch that a table has taken from the writer.
  std::optional<int64_t> LastBatch(std::string_view table, std::string_view writer);

  // These two are safe on any thread. Cancel makes the running statement throw kCancelled.
  void Cancel();
  // The finished fraction of the running statement, if that is known.
  std::optional<double> Progress() const;

  const std::string& database() const;
  const Settings& settings() const;
  const std::string& user() const;
  // With the session's temporary tables.
  Catalog& catalog();
  // As they are now, which for a Delta table is as its log has them. Partition columns are last.
  Schema ColumnsOf(const Table& table);
  // For completion. An unknown database or table has none.
  std::vector<std::string> DatabaseNames();
  std::vector<std::string> TableNames(std::string_view database);
  std::vector<std::string> ColumnNames(std::string_view database, std::string_view table);
  static std::vector<std::string> FunctionNames();

 private:
  // Starts a statement's work, and makes all its failures Errors that end the open transaction.
  void Guard(const std::function<void()>& work);
  void RunParsed(const sql::Statement& parsed, ResultSink& sink);

  std::unique_ptr<SessionState> state_;
  std::unique_ptr<TransactionScope> transactions_;
};

// "FAILED: ..." and, if the error has a position, the statement's line with a caret under it.
std::string DescribeFailure(const Error& error, std::string_view statement);

}  // namespace skep
