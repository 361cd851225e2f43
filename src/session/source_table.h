#pragma once

#include <span>

#include "catalog/catalog.h"
#include "sql/query.h"
#include "tables/hive/staging.h"

namespace skep {

// A temporary table over exactly the given files, for as long as it lives, through which a
// statement reads their rows on the way into `target`. It takes the parameters of `target`.
class SourceTable {
 public:
  SourceTable(const Table& target, const Storage& storage, std::span<const FileStatus> files,
              Catalog& catalog);
  ~SourceTable();
  SourceTable(const SourceTable&) = delete;
  SourceTable& operator=(const SourceTable&) = delete;

  std::string QuotedName() const;
  sql::QueryPtr SelectAll() const;

 private:
  Staging staging_;
  Table table_;
  Catalog& catalog_;
};

}  // namespace skep
