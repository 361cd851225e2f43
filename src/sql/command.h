#pragma once

#include <optional>
#include <string_view>

#include "sql/statement.h"

namespace skep::sql {

// Whether `text` starts a command, whose arguments are raw text and not tokens: SET, RESET, ADD,
// and the like.
bool IsCommand(std::string_view text);

// Empty if the text is not a command.
std::optional<Statement> ParseCommand(std::string_view text);

}  // namespace skep::sql
