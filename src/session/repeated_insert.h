#pragma once

#include <optional>
#include <span>

#include "sql/statement.h"

namespace skep {

// One statement with all the rows of these, which are one text parsed with different parameters.
// Nothing unless that is an INSERT INTO ... VALUES whose parameters are all in its rows. The rows
// keep their positions in the text, by which the analyzer types each statement's rows apart.
std::optional<sql::Statement> AsOneInsert(std::span<const sql::Statement> statements);

}  // namespace skep
