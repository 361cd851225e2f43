#include "catalog/sqlite.h"

#include <sqlite3.h>

#include "common/error.h"

namespace skep {
namespace {

constexpr int kLockWaitMillis = 60'000;

}  // namespace

Sqlite::Sqlite(std::string path) : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(path_.c_str(), &handle,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  Check(status);
  sqlite3_busy_timeout(handle, kLockWaitMillis);
}

void Sqlite::Check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  throw Error(ErrorCode::kCatalog, "Cannot use the catalog {}: {}", path_,
              sqlite3_errmsg(handle_.get()));
}

Sqlite::Statement Sqlite::Query(std::string_view sql, Parameters parameters) {
  sqlite3_stmt* handle = nullptr;
  Check(sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &handle,
                           nullptr));
  Statement statement(*this, handle);
  statement.Bind(parameters);
  return statement;
}

int64_t Sqlite::Execute(std::string_view sql, Parameters parameters) {
  Query(sql, parameters).Step();
  return sqlite3_changes64(handle_.get());
}

void Sqlite::ExecuteScript(const char* sql) {
  const int status = sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr);
  // Deleting the journal commits. If only the sync of its folder fails after that, the change
  // stands and others can see it, so the caller must not undo the files that go with it.
  if (std::string_view(sql) == "COMMIT" &&
      sqlite3_extended_errcode(handle_.get()) == SQLITE_IOERR_DIR_FSYNC) {
    return;
  }
  Check(status);
}

void Sqlite::TryScript(const char* sql) noexcept {
  sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr);
}

bool Sqlite::InTransaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

Sqlite::Statement::Statement(const Sqlite& connection, sqlite3_stmt* handle)
    : connection_(&connection), handle_(handle, sqlite3_finalize) {}

Sqlite::Statement& Sqlite::Statement::Bind(Parameters parameters) {
  sqlite3_reset(handle_.get());
  int index = 0;
  for (const Parameter& parameter : parameters) {
    ++index;
    if (const auto* text = std::get_if<std::string_view>(&parameter)) {
      // A null pointer would bind NULL.
      connection_->Check(sqlite3_bind_text64(handle_.get(), index,
                                             text->empty() ? "" : text->data(), text->size(),
                                             SQLITE_TRANSIENT, SQLITE_UTF8));
    } else {
      connection_->Check(sqlite3_bind_int64(handle_.get(), index, std::get<int64_t>(parameter)));
    }
  }
  return *this;
}

bool Sqlite::Statement::Step() {
  const int status = sqlite3_step(handle_.get());
  connection_->Check(status);
  return status == SQLITE_ROW;
}

int64_t Sqlite::Statement::Integer(int column) const {
  return sqlite3_column_int64(handle_.get(), column);
}

std::string_view Sqlite::Statement::Text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

}  // namespace skep
