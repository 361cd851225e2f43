#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "session/session.h"

namespace skep::cli {

struct Completion {
  std::string typed;                    // the part of a word just before the cursor
  std::vector<std::string> candidates;  // whole words that can replace it, sorted
};

// The keywords and the names of databases, tables, columns and functions that fit at `cursor`.
// Columns are those of the tables that the statement names, before or after the cursor.
Completion Complete(Session& session, std::string_view statement, size_t cursor);

}  // namespace skep::cli
