#include "session/session.h"

#include <algorithm>

#include "catalog/default_database.h"
#include "catalog/open_catalog.h"
#include "catalog/session_catalog.h"
#include "common/identity.h"
#include "common/process_settings.h"
#include "common/stacks.h"
#include "fs/file_system.h"
#include "session/definitions.h"
#include "session/ingest.h"
#include "session/repeated_insert.h"
#include "session/session_functions.h"
#include "session/statement_traits.h"
#include "session/statements.h"
#include "session/transactions.h"
#include "session/variables.h"
#include "sql/parse.h"

namespace skep {
namespace {

sql::Statement Parse(std::string_view statement, const Settings& settings,
                     const sql::Parameters& parameters) {
  const bool standard =
      EqualsIgnoreCase(settings.GetString("hive.support.quoted.identifiers", "column"), "standard");
  return sql::ParseStatement(
      statement, standard ? sql::DoubleQuotes::kName : sql::DoubleQuotes::kString, parameters);
}

// Adds up the rows that each run changed. A run that is repeated after a conflict reports anew.
class RepeatedRuns final : public IgnoredResult {
 public:
  explicit RepeatedRuns(ResultSink& sink) : sink_(sink) {}

  void Warn(std::string_view message) override { sink_.Warn(message); }
  void Changed(int64_t rows) override { in_run_ = rows; }
  void EndRun() { sink_.Changed(total_ += std::exchange(in_run_, 0)); }

 private:
  ResultSink& sink_;
  int64_t in_run_ = 0;
  int64_t total_ = 0;
};

}  // namespace

Session::Session(SessionOptions options)
    : state_(std::make_unique<SessionState>()),
      transactions_(std::make_unique<TransactionScope>(*state_)) {
  ReserveStacks();
  state_->warehouse = NormalizePath(options.warehouse);
  state_->settings = options.settings;
  state_->initial_settings = std::move(options.settings);
  state_->variables = std::move(options.variables);
  state_->database = kDefaultDatabase;
  state_->user = options.user.empty() ? ProcessUserName() : std::move(options.user);
  state_->access = std::move(options.access);
  state_->served = options.served;
  state_->functions = std::make_shared<SessionFunctions>(*state_);
  state_->system_properties = {{"user.name", state_->user}};
  state_->catalog =
      WithTemporaryTables(OpenCatalog(state_->warehouse, options.metastore, state_->settings));
  // A server has set these once, and an administrator may have changed them since.
  if (options.served) {
    AdoptProcessSettings(state_->settings);
    return;
  }
  for (const auto& [key, value] : state_->settings.all()) SetProcessSetting(key, value);
}

Session::~Session() = default;

std::string Session::Substitute(std::string_view text) const {
  return SubstituteVariables(text, *state_);
}

void Session::Guard(const std::function<void()>& work) {
  state_->engine.Resume();
  if (state_->served) AdoptProcessSettings(state_->settings);
  const auto fail = [&](const Error& error) {
    transactions_->Fail();
    return error;
  };
  try {
    work();
  } catch (const Error& error) {
    throw fail(error);
  } catch (const std::bad_alloc&) {
    throw fail({ErrorCode::kLimitExceeded, "The statement ran out of memory"});
  } catch (const std::exception& error) {
    throw fail({ErrorCode::kInternal, "{}", error.what()});
  }
}

void Session::RunParsed(const sql::Statement& parsed, ResultSink& sink) {
  for (const auto& [key, value] : parsed.properties) state_->access.RequireProperty(key, value);
  std::visit(
      [&]<typename Node>(const Node& node) {
        if constexpr (std::is_same_v<Node, sql::TransactionControl>) {
          transactions_->Control(node, sink);
        } else {
          transactions_->Run(parsed, sink, [&](Context& context) {
            try {
              Run(node, context);
            } catch (const NoMoreRowsWanted&) {
              // Rows are the last thing that a statement makes, so its work is done.
            }
          });
        }
      },
      parsed.node);
}

void Session::Execute(std::string_view statement, ResultSink& sink, const Properties& overlay) {
  const sql::Parameters none;
  Execute(statement, {&none, 1}, sink, overlay);
}

void Session::Execute(std::string_view statement, std::span<const sql::Parameters> runs,
                      ResultSink& sink, const Properties& overlay) {
  Guard([&] {
    const SettingsOverlay overlaid(overlay, *state_);
    std::vector<sql::Statement> parsed;
    for (const sql::Parameters& parameters : runs) {
      state_->engine.ThrowIfCancelled();
      parsed.push_back(Parse(statement, state_->settings, parameters));
    }
    if (auto whole = parsed.size() > 1 ? AsOneInsert(parsed) : std::nullopt) parsed = {*whole};
    if (parsed.size() == 1) {
      RunParsed(parsed[0], sink);
    } else {
      RepeatedRuns total(sink);
      for (const sql::Statement& one : parsed) {
        RunParsed(one, total);
        total.EndRun();
      }
    }
    if (const auto& field = state_->engine.UnparsedField()) sink.Warn(*field);
  });
}

void Session::Define(const std::function<void(Context&)>& work, ResultSink& sink) {
  Guard([&] { transactions_->Run({.node = sql::DropTable{}}, sink, work); });
}

StatementTraits Session::TraitsOf(std::string_view statement,
                                  const sql::Parameters& parameters) const {
  return skep::TraitsOf(Parse(statement, state_->settings, parameters));
}

void Session::Set(std::string_view key, const std::string& value) { Assign(key, value, *state_); }

void Session::Use(std::string_view database) {
  IgnoredResult nothing;
  Execute("USE " + sql::QuoteIdentifier(database), nothing);
}

void Session::Register(std::string_view name, std::shared_ptr<const Snapshot> rows) {
  state_->registered.erase(ToLower(name));
  if (rows) state_->registered.emplace(ToLower(name), std::move(rows));
}

bool Session::InTransaction() const { return transactions_->in_block(); }
void Session::FailTransaction() { transactions_->Fail(); }

bool Session::Ingest(const IngestBatch& batch, ResultSink& sink) {
  bool taken = false;
  Guard([&] {
    const sql::TableName table = sql::ParseTableName(batch.table);
    const sql::Insert insert{.branches = {{.target = sql::TableTarget{.name = table}}}};
    transactions_->Run({.node = insert}, sink,
                       [&](Context& context) { taken = RunIngest(table, batch, context); });
  });
  return taken;
}

std::optional<int64_t> Session::LastBatch(std::string_view table, std::string_view writer) {
  std::optional<int64_t> last;
  Guard([&] {
    IgnoredResult nothing;
    transactions_->Run({.node = sql::QueryStatement{}}, nothing, [&](Context& context) {
      last = FindLastBatch(sql::ParseTableName(table), writer, context.environment);
    });
  });
  return last;
}

void Session::Cancel() { state_->engine.Cancel(); }
std::optional<double> Session::Progress() const { return state_->engine.Progress(); }
const std::string& Session::database() const { return state_->database; }
const Settings& Session::settings() const { return state_->settings; }
const std::string& Session::user() const { return state_->user; }
Catalog& Session::catalog() { return *state_->catalog; }
std::vector<std::string> Session::DatabaseNames() { return state_->catalog->ListDatabases(); }

std::vector<std::string> Session::TableNames(std::string_view database) {
  return state_->catalog->ListTables(ToLower(database));
}

std::vector<std::string> Session::ColumnNames(std::string_view database, std::string_view table) {
  const std::optional<Table> found = state_->catalog->FindTable(ToLower(database), ToLower(table));
  return found ? NamesOf(AllColumns(*found)) : std::vector<std::string>();
}

Schema Session::ColumnsOf(const Table& table) {
  Schema columns;
  Guard([&] {
    IgnoredResult nothing;
    transactions_->Run({.node = sql::QueryStatement{}}, nothing,
                       [&](Context& context) { columns = CurrentColumns(table, context); });
  });
  return columns;
}

std::vector<std::string> Session::FunctionNames() {
  std::vector<std::string> names;
  for (const Function& function : AllFunctions()) {
    names.emplace_back(function.name);
    names.insert(names.end(), function.aliases.begin(), function.aliases.end());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace skep
