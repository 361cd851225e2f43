// Functions that look for one text in another.

#include <algorithm>
#include <utility>

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/sort_keys.h"
#include "functions/pattern_cache.h"
#include "functions/text/like_kernel.h"
#include "functions/text/like_pattern.h"
#include "types/coercion.h"
#include "types/find_bytes.h"
#include "types/utf16.h"

namespace skep {
namespace {

using std::string_view;

constexpr size_t kNone = string_view::npos;

Binding BindLike(const Call& call) {
  std::vector<Type> types = Match(call, {kString, kString});
  if (const auto constant = ConstantText(call, 1)) {
    return Strict(types, kBoolean, LikeKernel(*constant));
  }
  return Strict(types, kBoolean,
                PerRow([patterns = PatternCache<LikePattern>()](string_view text,
                                                                string_view pattern) mutable {
                  return patterns.Get(pattern).Matches(text);
                }));
}

// `decisive` is the outcome of one pattern that settles the result.
Binder LikeMany(bool decisive) {
  return [decisive](const Call& call) {
    std::vector<Type> types = ExpectTexts(call, 2, kAnyCount);
    auto like = [decisive, patterns = std::vector<PatternCache<LikePattern>>(types.size())](
                    std::span<const string_view> row) mutable {
      for (size_t i = 1; i < row.size(); ++i) {
        if (patterns[i].Get(row[i]).Matches(row[0]) == decisive) return decisive;
      }
      return !decisive;
    };
    return Strict(types, kBoolean, PerRowOfMany(types.size(), std::move(like)));
  };
}

// The position, from 1, of the character at a byte offset; 0 for npos. Hive's instr counts as Java
// does, and its locate counts characters.
int32_t PositionOf(string_view text, size_t offset, size_t (*length)(string_view) = Utf16Length) {
  return offset == kNone ? 0 : static_cast<int32_t>(length(text.substr(0, offset))) + 1;
}

// The offset of the nth match at or after `from`. Matches may overlap.
size_t FindNth(string_view text, string_view needle, size_t from, int64_t nth) {
  size_t found = kNone;
  for (; nth > 0; --nth, from = found + 1) {
    found = from < text.size() ? FindBytes(text, needle, from) : kNone;
    if (found == kNone) break;
  }
  return found;
}

// The same for matches that start at or before `from`, going backward.
size_t FindNthBackward(string_view text, string_view needle, size_t from, int64_t nth) {
  size_t found = text.rfind(needle, from);
  for (; nth > 1 && found != kNone; --nth)
    found = found == 0 ? kNone : text.rfind(needle, found - 1);
  return found;
}

std::optional<int32_t> Instr(string_view text, string_view needle, int64_t start, int64_t nth) {
  if (nth <= 0) return std::nullopt;
  if (start > 0) {
    const string_view before = Utf16Prefix(text, start - 1);
    const bool is_inside_character = std::cmp_less(Utf16Length(before), start - 1);
    return PositionOf(text,
                      FindNth(text, needle, before.size() + size_t{is_inside_character}, nth));
  }
  const int64_t skipped = static_cast<int64_t>(Utf16Length(text)) + start;
  if (start == 0 || skipped < 0) return 0;
  return PositionOf(text, FindNthBackward(text, needle, Utf16Prefix(text, skipped).size(), nth));
}

Binding BindInstr(const Call& call) {
  std::vector<Type> types = Match(call, {CastTo(kString), CastTo(kString), kInt, kInt}, 2);
  if (types.size() == 2) {
    return Strict(types, kInt, PerRow([](string_view text, string_view needle) {
                    return PositionOf(text, text.empty() ? kNone : FindBytes(text, needle));
                  }));
  }
  if (types.size() == 3) {
    return Strict(types, kInt, PerRow([](string_view text, string_view needle, int32_t start) {
                    return Instr(text, needle, start, 1);
                  }));
  }
  const std::optional<Value>& nth = call.arguments[3].constant;
  if (nth && !nth->IsNull() && nth->integer() <= 0) RejectArgument(call, 3, "positive");
  return Strict(types, kInt,
                PerRow([](string_view text, string_view needle, int32_t start, int32_t occurrence) {
                  return Instr(text, needle, start, occurrence);
                }));
}

int32_t Locate(string_view needle, string_view text, int64_t start) {
  if (start < 1 || std::ssize(text) - (start - 1) < std::ssize(needle)) return 0;
  // GenericUDFUtils.findText finds the empty string at 1, wherever the search starts.
  if (needle.empty()) return 1;
  return PositionOf(text, FindBytes(text, needle, Utf8Prefix(text, start - 1).size()), Utf8Length);
}

void LocateFrom(DataChunk& arguments, Vector& result) {
  const Texts needles(arguments.data[0]);
  const Texts texts(arguments.data[1]);
  const Cells<int32_t> starts(arguments.data[2]);
  auto* const positions = RowsOf<int32_t>(result, arguments.size());
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const auto needle = needles[row];
    const auto text = texts[row];
    if (needle && text) {
      positions[row] = starts[row] == nullptr ? 0 : Locate(*needle, *text, *starts[row]);
    } else {
      SetNull(result, row);
    }
  }
}

Binding BindLocate(const Call& call) {
  std::vector<Type> types = Match(call, {CastTo(kString), CastTo(kString), CastTo(kInt)}, 1);
  if (types.size() == 3) return SeesNulls(types, kInt, MakeKernel(LocateFrom));
  return Strict(types, kInt, PerRow([](string_view needle, string_view text) {
                  return Locate(needle, text, 1);
                }));
}

string_view SubstringIndex(string_view text, string_view delimiter, int32_t count) {
  if (count == 0) return "";
  if (count > 0) return text.substr(0, FindNth(text, delimiter, 0, count));
  const size_t found = FindNthBackward(text, delimiter, kNone, -int64_t{count});
  if (found == kNone) return text;
  // GenericUDFSubstringIndex drops only the first character of a longer delimiter.
  return text.substr(found + Utf8Prefix(delimiter, 1).size());
}

// An empty argument makes the result empty, even if a later one is NULL.
void CutAtDelimiters(DataChunk& arguments, Vector& result) {
  const Texts texts(arguments.data[0]);
  const Texts delimiters(arguments.data[1]);
  const Cells<int32_t> counts(arguments.data[2]);
  auto* const parts = RowsOf<duckdb::string_t>(result, arguments.size());
  duckdb::StringHeap& heap = duckdb::StringVector::GetStringHeap(result);
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const auto text = texts[row];
    const auto delimiter = delimiters[row];
    if (text && (text->empty() || (delimiter && delimiter->empty()))) {
      parts[row] = CopyString("", heap);
    } else if (text && delimiter && counts[row] != nullptr) {
      parts[row] = CopyString(SubstringIndex(*text, *delimiter, *counts[row]), heap);
    } else {
      SetNull(result, row);
    }
  }
}

Binding BindSubstringIndex(const Call& call) {
  ExpectCount(call, 3);
  return SeesNulls({ExpectText(call, 0), ExpectText(call, 1), ExpectInt(call, 2)}, kString,
                   MakeKernel(CutAtDelimiters));
}

void Replace(string_view text, string_view from, string_view to, std::string& out) {
  size_t at = 0;
  if (from.empty()) {
    for (; at < text.size(); ++at) {
      if (StartsCharacter(text[at])) out += to;
      out += text[at];
    }
    out += to;
    return;
  }
  for (size_t found = 0; (found = FindBytes(text, from, at)) != kNone; at = found + from.size()) {
    out.append(text.substr(at, found - at)).append(to);
  }
  out += text.substr(at);
}

int32_t FindInSet(string_view item, string_view list) {
  for (int32_t position = 1;; ++position) {
    const size_t comma = list.find(',');
    if (list.substr(0, comma) == item) return position;
    if (comma == kNone) return 0;
    list.remove_prefix(comma + 1);
  }
}

Binding BindField(const Call& call) {
  ExpectCount(call, 2, kAnyCount);
  std::vector<Type> types = ArgumentTypes(call);
  std::vector<size_t> candidates;
  const Type& wanted = call.arguments[0].type;
  for (size_t i = 0; i < types.size(); ++i) {
    // GenericUDFField converts nothing, so values of different kinds are never equal.
    if (ExpectPrimitive(call, i).kind() == wanted.kind()) candidates.push_back(i);
  }
  if (wanted.Is(kDecimal)) {
    Type common = wanted;
    for (const size_t i : candidates) common = CommonType(common, types[i]).value_or(common);
    for (const size_t i : candidates) types[i] = common;
  }
  return SeesNulls(types, kInt, MakeKernel([candidates](DataChunk& arguments, Vector& result) {
                     auto* const positions = RowsOf<int32_t>(result, arguments.size());
                     std::fill_n(positions, arguments.size(), 0);
                     const SortKeys first(arguments.data[0]);
                     for (size_t i = candidates.size() - 1; i > 0; --i) {
                       const SortKeys other(arguments.data[candidates[i]]);
                       for (idx_t row = 0; row < arguments.size(); ++row) {
                         if (first[row].present && first[row] == other[row]) {
                           positions[row] = static_cast<int32_t>(candidates[i]);
                         }
                       }
                     }
                   }));
}

}  // namespace

void AddSearchFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "like",
       .signature = "text LIKE pattern",
       .doc = "Whether the whole text fits the pattern, in which % is any text and _ any "
              "character. A backslash makes those two literal.",
       .examples = {{"'honey' LIKE 'h_n%'", "true"}, {R"('50' LIKE '50\%')", "false"}},
       .bind = BindLike});
  functions.push_back({.name = "likeany",
                       .signature = "text LIKE ANY (pattern, ...)",
                       .doc = "Whether the text is LIKE some pattern; NULL if any of them is NULL.",
                       .examples = {{"'honey' LIKE ANY ('a%', '%y')", "true"}},
                       .bind = LikeMany(true)});
  functions.push_back(
      {.name = "likeall",
       .signature = "text LIKE ALL (pattern, ...)",
       .doc = "Whether the text is LIKE every pattern; NULL if any of them is NULL.",
       .examples = {{"'honey' LIKE ALL ('a%', '%y')", "false"}},
       .bind = LikeMany(false)});
  functions.push_back(
      {.name = "instr",
       .signature = "instr(text, part[, start[, occurrence]])",
       .doc = "The position of `part` in the text, from 1; 0 if absent. A negative start counts "
              "from the end and searches backward.",
       .examples = {{"instr('banana', 'an')", "2"}, {"instr('banana', 'a', -1, 2)", "4"}},
       .bind = BindInstr});
  functions.push_back(
      {.name = "locate",
       .aliases = {"position"},
       .signature = "locate(part, text[, start])",
       .doc = "The position of `part` in the text at or after `start`, from 1; 0 if absent.",
       .examples = {{"locate('an', 'banana', 3)", "4"}},
       .bind = BindLocate});
  functions.push_back(
      {.name = "substring_index",
       .signature = "substring_index(text, delimiter, n)",
       .doc =
           "The text before the nth delimiter or, if `n` is negative, after the nth from the end.",
       .examples = {{"substring_index('a.b.c', '.', 2)", "a.b"},
                    {"substring_index('a.b.c', '.', -1)", "c"}},
       .bind = BindSubstringIndex});
  functions.push_back(
      {.name = "replace",
       .signature = "replace(text, from, to)",
       .doc = "The text with every `from` replaced by `to`.",
       .examples = {{"replace('banana', 'an', 'o')", "booa"}},
       .bind = Fixed({kString, kString, kString}, kString,
                     PerRow([](string_view text, string_view from, string_view to,
                               std::string& out) { Replace(text, from, to, out); }))});
  functions.push_back(
      {.name = "find_in_set",
       .signature = "find_in_set(item, list)",
       .doc = "The item's position in a comma-separated list, from 1; 0 if absent.",
       .examples = {{"find_in_set('b', 'a,b,c')", "2"}},
       .bind = Fixed({kString, kString}, kInt, PerRow([](string_view item, string_view list) {
                       return FindInSet(item, list);
                     }))});
  functions.push_back(
      {.name = "field",
       .signature = "field(value, candidate, ...)",
       .doc = "The number of the first candidate that has the value's type and equals it, or 0.",
       .examples = {{"field('b', 'a', 'b')", "2"}, {"field(1, '1')", "0"}},
       .bind = BindField});
}

}  // namespace skep
