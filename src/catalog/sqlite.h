#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace skep {

// A connection, for one thread at a time. Failures are kCatalog errors that name the file.
class Sqlite {
 public:
  // Text can hold any bytes.
  using Parameter = std::variant<int64_t, std::string_view>;
  using Parameters = std::initializer_list<Parameter>;

  class Statement {
   public:
    // Starts over with these parameters, which are copied.
    Statement& Bind(Parameters parameters);
    // Whether there is another row.
    bool Step();
    int64_t Integer(int column) const;
    // Valid until the next step.
    std::string_view Text(int column) const;

   private:
    friend class Sqlite;
    Statement(const Sqlite& connection, sqlite3_stmt* handle);

    const Sqlite* connection_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  };

  // Creates the file if it is missing. ":memory:" is a private database.
  explicit Sqlite(std::string path);

  Statement Query(std::string_view sql, Parameters parameters = {});
  // Returns the number of rows changed.
  int64_t Execute(std::string_view sql, Parameters parameters = {});
  void ExecuteScript(const char* sql);
  // For undoing, where a failure must not hide the one that led to it.
  void TryScript(const char* sql) noexcept;
  bool InTransaction() const;

 private:
  void Check(int status) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace skep
