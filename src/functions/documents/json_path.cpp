#include "functions/documents/json_path.h"

#include <algorithm>

#include "common/strings.h"
#include "types/ascii.h"
#include "types/number_text.h"

namespace skep {
namespace {

bool IsKeyCharacter(char c) {
  return IsAsciiLetter(c) || IsAsciiDigit(c) || (c >= '\t' && c <= '\r') || c == ' ' || c == '_' ||
         c == '-' || c == ':';
}

std::vector<size_t> SubscriptsIn(std::string_view text) {
  std::vector<size_t> subscripts;
  for (const std::string_view piece :
       SplitAt(text.substr(std::min(text.find('['), text.size())), '[')) {
    const std::string_view digits = LeadingDigits(piece);
    if (piece.starts_with("*]")) {
      subscripts.push_back(JsonPath::kEvery);
    } else if (!digits.empty() && piece.substr(digits.size()).starts_with(']')) {
      subscripts.push_back(ParseInteger(digits).value_or(INT64_MAX));
    }
  }
  return subscripts;
}

}  // namespace

JsonPath::JsonPath(std::string_view text) {
  valid = text == "$" || text.starts_with("$.") || text.starts_with("$[");
  if (text.size() <= 1 || !valid) return;
  text.remove_prefix(text[1] == '.' ? 2 : 1);
  const bool starts_at_array = text.starts_with('[');
  for (const std::string_view piece : SplitAt(text, '.')) {
    Step step{.subscripts = SubscriptsIn(piece)};
    if (!steps.empty() || !starts_at_array) {
      step.key.emplace(piece.begin(), std::ranges::find_if_not(piece, IsKeyCharacter));
      valid = valid && !step.key->empty();
    }
    steps.push_back(std::move(step));
  }
}

}  // namespace skep
