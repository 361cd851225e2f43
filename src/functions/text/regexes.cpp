// Functions that take a Java regular expression.

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/sort_keys.h"
#include "functions/pattern_cache.h"
#include "types/regex.h"

namespace skep {
namespace {

using std::string_view;
using Regexes = PatternCache<Regex>;

// Refuses a wrong constant pattern before any row is read.
void CheckPattern(const Call& call, size_t index) {
  if (const auto pattern = ConstantText(call, index)) const Regex compiled(*pattern);
}

// Calls `add(piece)` for the pieces between the first `most` matches, as Java's Pattern.split.
template <typename Add>
void Split(Regex& regex, string_view given, size_t most, Add add) {
  const string_view text = regex.Start(given);
  size_t start = 0;
  while (most > 0 && regex.Find()) {
    if (regex.end() == 0) continue;  // an empty match at the start makes no empty first piece
    add(text.substr(start, regex.begin() - start));
    start = regex.end();
    --most;
  }
  add(text.substr(start));
}

Binding BindRlike(const Call& call) {
  std::vector<Type> types = ExpectTexts(call, 2, 2);
  CheckPattern(call, 1);
  return StrictMayFail(types, kBoolean,
                       PerRow([regexes = Regexes()](string_view text, string_view pattern) mutable {
                         if (pattern.empty()) return false;  // as in GenericUDFRegExp
                         Regex& regex = regexes.Get(pattern);
                         regex.Start(text);
                         return regex.Find();
                       }));
}

Binding BindReplace(const Call& call) {
  std::vector<Type> types = Match(call, {kString, kString, kString});
  CheckPattern(call, 1);
  auto replace = [regexes = Regexes()](string_view given, string_view pattern,
                                       string_view replacement, std::string& out) mutable {
    Regex& regex = regexes.Get(pattern);
    const string_view text = regex.Start(given);
    size_t copied = 0;
    for (; regex.Find(); copied = regex.end()) {
      out += text.substr(copied, regex.begin() - copied);
      regex.Expand(replacement, out);
    }
    out += text.substr(copied);
  };
  return StrictMayFail(types, kString, PerRow(std::move(replace)));
}

std::optional<string_view> Extract(Regex& regex, string_view text, int32_t group) {
  regex.Start(text);
  return regex.Find() ? regex.Group(group) : "";
}

Binding BindExtract(const Call& call) {
  std::vector<Type> types = Match(call, {kString, kString, kInt}, 1);
  CheckPattern(call, 1);
  auto first = [regexes = Regexes()](string_view text, string_view pattern) mutable {
    return Extract(regexes.Get(pattern), text, 1);
  };
  auto any = [regexes = Regexes()](string_view text, string_view pattern, int32_t group) mutable {
    return Extract(regexes.Get(pattern), text, group);
  };
  return StrictMayFail(types, kString, types.size() == 2 ? PerRow(first) : PerRow(any));
}

Binding BindSplit(const Call& call) {
  std::vector<Type> types = Match(call, {CastTo(kString), CastTo(kString)});
  CheckPattern(call, 1);
  return StrictMayFail(types, Type::Array(kString),
                       TextListKernel([regexes = Regexes()](string_view text, string_view pattern,
                                                            TextColumn& pieces) mutable {
                         Split(regexes.Get(pattern), text, SIZE_MAX,
                               [&](string_view piece) { pieces.Add(piece); });
                       }));
}

class MapParser {
 public:
  void operator()(DataChunk& arguments, Vector& result) {
    const std::deque<Texts> columns(arguments.data.begin(), arguments.data.end());
    auto* const ranges = RowsOf<list_entry_t>(result, arguments.size());
    TextColumn keys;
    TextColumn values;
    for (idx_t row = 0; row < arguments.size(); ++row) {
      const auto delimiter = [&](size_t index, string_view fallback) {
        return index < columns.size() ? columns[index][row].value_or(fallback) : fallback;
      };
      const idx_t start = keys.size();
      if (const auto text = columns[0][row]) {
        AddEntries(*text, between_entries_.Get(delimiter(1, ",")),
                   within_entries_.Get(delimiter(2, ":")), keys, values);
      }
      ranges[row] = {start, keys.size() - start};
    }
    SetMapEntries(keys.Finish(), values.Finish(), arguments.size(), result);
  }

 private:
  void AddEntries(string_view text, Regex& between, Regex& within, TextColumn& keys,
                  TextColumn& values) {
    entries_.clear();
    Split(between, text, SIZE_MAX, [&](string_view entry) { entries_.push_back(entry); });
    while (!text.empty() && !entries_.empty() && entries_.back().empty()) entries_.pop_back();
    for (const string_view entry : entries_) {
      size_t pieces = 0;
      Split(within, entry, 1,
            [&](string_view piece) { (pieces++ == 0 ? keys : values).Add(piece); });
      if (pieces == 1) values.AddOrNull(std::nullopt);
    }
  }

  Regexes between_entries_;
  Regexes within_entries_;
  std::vector<string_view> entries_;
};

Binding BindStrToMap(const Call& call) {
  std::vector<Type> types = ExpectTexts(call, 1, 3);
  for (size_t i = 1; i < types.size(); ++i) CheckPattern(call, i);
  return {
      .arguments = types, .result = Type::Map(kString, kString), .kernel = MakeKernel(MapParser())};
}

}  // namespace

void AddRegexFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "rlike",
       .aliases = {"regexp"},
       .signature = "text RLIKE regex",
       .doc = "Whether the regex matches anywhere in the text. An empty one never does.",
       .examples = {{"'honey' RLIKE 'n.y$'", "true"}},
       .bind = BindRlike});
  functions.push_back(
      {.name = "regexp_replace",
       .signature = "regexp_replace(text, regex, replacement)",
       .doc = "The text with every match replaced. In the replacement, $1 and ${name} are groups.",
       .examples = {{R"(regexp_replace('a1 b22', '(\\d+)', '<$1>'))", "a<1> b<22>"}},
       .bind = BindReplace});
  functions.push_back(
      {.name = "regexp_extract",
       .signature = "regexp_extract(text, regex[, group])",
       .doc = "A group of the first match, by default group 1; the empty string if none matches.",
       .examples = {{"regexp_extract('id=42', '([a-z]+)=([0-9]+)', 2)", "42"}},
       .bind = BindExtract});
  functions.push_back({.name = "split",
                       .signature = "split(text, regex)",
                       .doc = "An array of the pieces between the matches, empty ones too.",
                       .examples = {{"split('a,b;;', '[,;]')", R"(["a","b","",""])"}},
                       .bind = BindSplit});
  functions.push_back(
      {.name = "str_to_map",
       .signature = "str_to_map(text[, entry_regex[, key_regex]])",
       .doc = "A map from text that is split into entries, by default at commas, and each of those "
              "into a key and a value, by default at the first colon.",
       .examples = {{"str_to_map('a:1,b')", R"({"a":"1","b":null})"}},
       .bind = BindStrToMap});
}

}  // namespace skep
