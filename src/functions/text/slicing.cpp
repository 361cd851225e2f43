// Functions that measure, cut, join and pad text.

#include <algorithm>
#include <cstring>

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/vectors.h"
#include "types/utf16.h"

namespace skep {
namespace {

using std::string_view;

// The part of a sequence of `size` units that substr takes: where it starts, and how many at most.
std::pair<size_t, size_t> SubstrRange(int64_t size, int64_t start, int64_t length) {
  if (length <= 0 || start > size || start < -size) return {0, 0};
  return {start < 0 ? size + start : std::max<int64_t>(start - 1, 0), length};
}

string_view SubstrOfBytes(string_view bytes, int64_t start, int64_t length) {
  const auto [from, count] = SubstrRange(std::ssize(bytes), start, length);
  return bytes.substr(from, count);
}

string_view SubstrOfText(string_view text, int64_t start, int64_t length) {
  // Only the bytes from the counted end to the far side of the result need to be ASCII.
  const string_view bytes = SubstrOfBytes(text, start, length);
  if (bytes.empty()) return bytes;
  const string_view counted = start < 0 ? text.substr(bytes.data() - text.data())
                                        : string_view(text.data(), bytes.data() + bytes.size());
  if (IsAscii(counted)) return bytes;
  const auto [from, count] = SubstrRange(static_cast<int64_t>(Utf8Length(text)), start, length);
  return Utf8Prefix(text.substr(Utf8Prefix(text, from).size()), count);
}

template <auto kSubstr>
KernelPtr SubstrKernel(size_t arguments) {
  using Result = std::optional<string_view>;
  if (arguments == 2) {
    return PerRow([](string_view text, int64_t start) -> Result {
      if (!std::in_range<int32_t>(start)) return std::nullopt;
      return kSubstr(text, start, INT32_MAX);
    });
  }
  return PerRow([](string_view text, int64_t start, int64_t length) -> Result {
    if (!std::in_range<int32_t>(start) || !std::in_range<int32_t>(length)) return std::nullopt;
    return kSubstr(text, start, length);
  });
}

Binding BindSubstr(const Call& call) {
  ExpectCount(call, 2, 3);
  const size_t count = call.arguments.size();
  // Hive resolves a bare NULL to the binary overload.
  if (call.arguments[0].type.Is(kBinary) || call.arguments[0].type.Is(kVoid)) {
    return Strict(Match(call, {kBinary, kBigInt, kBigInt}, 1), kBinary,
                  SubstrKernel<SubstrOfBytes>(count));
  }
  return Strict(Match(call, {kString, kBigInt, kBigInt}, 1), kString,
                SubstrKernel<SubstrOfText>(count));
}

Type ConcatType(const Call& call) {
  const auto all = [&](auto holds) {
    return std::ranges::all_of(call.arguments, holds, &Argument::type);
  };
  if (all([](const Type& type) { return type.Is(kBinary); })) return kBinary;
  if (!all([](const Type& type) { return type.Is(kChar) || type.Is(kVarchar); })) return kString;
  int64_t length = 0;
  for (const Argument& argument : call.arguments) length += argument.type.length();
  if (all([](const Type& type) { return type.Is(kChar); })) {
    return length <= 255 ? Type::Char(static_cast<int>(length)) : kString;
  }
  return length <= 65'535 ? Type::Varchar(static_cast<int>(length)) : kString;
}

Binding BindConcat(const Call& call) {
  const size_t count = call.arguments.size();
  if (count == 0) return Always(Value::Bytes(""), kString);
  const Type result = ConcatType(call);
  for (size_t i = 0; i < count; ++i) ExpectPrimitive(call, i);
  return Strict(std::vector<Type>(count, result.Is(kBinary) ? kBinary : kString), result,
                PerRowOfMany(count,
                             [joined = std::string()](
                                 std::span<const string_view> parts) mutable -> string_view {
                               size_t size = 0;
                               for (const string_view part : parts) size += part.size();
                               if (joined.size() < size) joined.resize(size);
                               char* end = joined.data();
                               for (const string_view part : parts)
                                 end = std::ranges::copy(part, end).out;
                               return {joined.data(), size};
                             }));
}

void ConcatWithSeparator(DataChunk& arguments, Vector& result) {
  struct Part {
    std::optional<Lists> lists;
    Texts texts;
  };
  std::deque<Part> parts;
  for (size_t i = 1; i < arguments.ColumnCount(); ++i) {
    const Vector& argument = arguments.data[i];
    if (argument.GetType().InternalType() == duckdb::PhysicalType::LIST) {
      parts.emplace_back(std::optional<Lists>(argument), Texts(ElementsOf(argument)));
    } else {
      parts.emplace_back(std::nullopt, Texts(argument));
    }
  }
  const Texts separators(arguments.data[0]);
  TextColumn joined;
  std::string text;
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const auto separator = separators[row];
    if (!separator) {
      joined.AddOrNull(std::nullopt);
      continue;
    }
    text.clear();
    bool first = true;
    for (const Part& part : parts) {
      const list_entry_t alone(row, 1);
      const list_entry_t* range = part.lists ? (*part.lists)[row] : &alone;
      if (range == nullptr || (!part.lists && !part.texts[row])) continue;
      if (!std::exchange(first, false)) text += *separator;
      for (idx_t i = 0; i < range->length; ++i) {
        if (i > 0) text += *separator;
        text += part.texts[range->offset + i].value_or("null");
      }
    }
    joined.Add(text);
  }
  result.Reference(joined.Finish());
}

Binding BindConcatWs(const Call& call) {
  ExpectCount(call, 2, kAnyCount);
  std::vector<Type> types = {ExpectText(call, 0)};
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    const Type& type = call.arguments[i].type;
    const Type& text = type.Is(kArray) ? type.child(0) : type;
    if (!text.IsText() && !text.Is(kVoid)) {
      RejectArgument(call, i, "a string or an array of strings");
    }
    types.push_back(type.Is(kArray) ? Type::Array(kString) : kString);
  }
  return SeesNulls(types, kString, MakeKernel(ConcatWithSeparator));
}

void ChooseText(DataChunk& arguments, Vector& result) {
  const Cells<int32_t> numbers(arguments.data[0]);
  std::deque<Texts> choices(arguments.data.begin() + 1, arguments.data.end());
  TextColumn chosen;
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const int32_t* number = numbers[row];
    const bool exists = number != nullptr && *number >= 1 && *number <= std::ssize(choices);
    chosen.AddOrNull(exists ? choices[*number - 1][row] : std::nullopt);
  }
  result.Reference(chosen.Finish());
}

Binding BindElt(const Call& call) {
  ExpectCount(call, 2, kAnyCount);
  std::vector<Parameter> parameters(call.arguments.size(), CastTo(kString));
  parameters.front() = CastTo(kInt);
  return SeesNulls(Match(call, parameters), kString, MakeKernel(ChooseText));
}

enum class Counting : uint8_t { kByType, kCharacters, kBytes };

Binder Length(Counting counting) {
  return [counting](const Call& call) {
    ExpectCount(call, 1);
    const Type type = ExpectTextOrBinary(call, 0);
    if (counting == Counting::kBytes || (counting == Counting::kByType && type.Is(kBinary))) {
      return Strict({type}, kInt,
                    PerRow([](string_view bytes) { return static_cast<int32_t>(bytes.size()); }));
    }
    return Strict({type}, kInt,
                  PerRow([](string_view text) { return static_cast<int32_t>(Utf8Length(text)); }));
  };
}

string_view LastCharacter(string_view text) {
  size_t start = text.size() - 1;
  while (start > 0 && !StartsCharacter(text[start])) --start;
  return text.substr(start);
}

Binder Trimming(bool left, bool right) {
  return [=](const Call& call) {
    std::vector<Type> types = ExpectTexts(call, 1, 2);
    if (types.size() == 1) {
      return Strict(types, kString, PerRow([=](string_view text) {
                      while (left && text.starts_with(' ')) text.remove_prefix(1);
                      return right ? WithoutTrailingSpaces(text) : text;
                    }));
    }
    return Strict(types, kString, PerRow([=](string_view text, string_view unwanted) {
                    while (left && !text.empty()) {
                      const string_view first = Utf8Prefix(text, 1);
                      if (unwanted.find(first) == string_view::npos) break;
                      text.remove_prefix(first.size());
                    }
                    while (right && !text.empty()) {
                      const string_view last = LastCharacter(text);
                      if (unwanted.find(last) == string_view::npos) break;
                      text.remove_suffix(last.size());
                    }
                    return text;
                  }));
  };
}

// Some text, copies of a filler that are cut to `fill_bytes`, and some more text.
struct Filled {
  string_view before;
  string_view filler;
  size_t fill_bytes = 0;
  string_view after;
};

using Filling = std::optional<Filled> (*)(string_view text, int64_t count, string_view filler);

// The kernel of the functions that are told how long their result is. It knows each size before it
// allocates, so a mistaken argument ends in an error and not in a machine without memory.
KernelPtr FillKernel(string_view name, Filling filling) {
  constexpr size_t kMaxBatchBytes = size_t{1} << 30;
  return MakeKernel([name = std::string(name), filling](DataChunk& arguments, Vector& result) {
    const bool has_text = arguments.ColumnCount() > 1;
    const Texts texts(arguments.data.front());
    const Cells<int32_t> counts(arguments.data[has_text ? 1 : 0]);
    const Texts fillers(arguments.data[arguments.ColumnCount() == 3 ? 2 : 0]);
    auto* const rows = RowsOf<duckdb::string_t>(result, arguments.size());
    duckdb::StringHeap& heap = duckdb::StringVector::GetStringHeap(result);
    size_t total = 0;
    for (idx_t row = 0; row < arguments.size(); ++row) {
      const auto text = has_text ? texts[row] : " ";
      const auto filler = has_text ? fillers[row] : " ";
      const std::optional<Filled> parts = text && filler && counts[row] != nullptr
                                              ? filling(*text, *counts[row], *filler)
                                              : std::nullopt;
      if (!parts) {
        SetNull(result, row);
        continue;
      }
      const size_t size = parts->before.size() + parts->fill_bytes + parts->after.size();
      if ((total += size) > kMaxBatchBytes) {
        throw Error(ErrorCode::kLimitExceeded,
                    "{} would make more than 1 GiB of text from one batch of rows, with {} bytes "
                    "in one value",
                    name, size);
      }
      rows[row] = heap.EmptyString(size);
      char* const fill = std::ranges::copy(parts->before, rows[row].GetDataWriteable()).out;
      size_t done = parts->filler.copy(fill, parts->fill_bytes);
      for (; done < parts->fill_bytes; done *= 2) {
        std::memcpy(fill + done, fill, std::min(done, parts->fill_bytes - done));
      }
      std::ranges::copy(parts->after, fill + parts->fill_bytes);
      rows[row].Finalize();
    }
  });
}

std::optional<Filled> Repeat(string_view text, int64_t count, string_view /*filler*/) {
  return Filled{.filler = text, .fill_bytes = text.size() * std::max<int64_t>(count, 0)};
}

std::optional<Filled> PadRight(string_view text, int64_t length, string_view pad) {
  const size_t pad_length = Utf16Length(pad);
  if (pad_length == 0) return std::nullopt;
  if (length < 0) throw Error(ErrorCode::kInvalidValue, "Cannot pad to the length {}", length);
  const size_t units = Utf16Length(text);
  if (std::cmp_greater_equal(units, length)) return Filled{.before = Utf16Prefix(text, length)};
  const size_t missing = length - units;
  return Filled{.before = text,
                .filler = pad,
                .fill_bytes = missing / pad_length * pad.size() +
                              Utf16Prefix(pad, missing % pad_length).size()};
}

std::optional<Filled> PadLeft(string_view text, int64_t length, string_view pad) {
  std::optional<Filled> parts = PadRight(text, length, pad);
  if (parts) std::swap(parts->before, parts->after);
  return parts;
}

Binder Filler(std::vector<Parameter> parameters, Filling filling) {
  return [parameters = std::move(parameters), filling](const Call& call) {
    return StrictMayFail(Match(call, parameters), kString, FillKernel(call.name, filling));
  };
}

void Reverse(string_view text, std::string& out) {
  out.assign(text.rbegin(), text.rend());
  if (IsAscii(text)) return;
  // Each character now ends with its first byte.
  for (auto start = out.begin(), at = start; at != out.end();) {
    if (StartsCharacter(*at++)) std::reverse(std::exchange(start, at), at);
  }
}

}  // namespace

void AddSlicingFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "substr",
       .aliases = {"substring", "mid"},
       .signature = "substr(text, start[, length])",
       .doc = "Part of a string or binary. Positions count from 1 or, if negative, from the end.",
       .examples = {{"substr('beehive', 4)", "hive"}, {"substr('beehive', -4, 2)", "hi"}},
       .bind = BindSubstr});
  functions.push_back({.name = "concat",
                       .signature = "concat(value, ...), a || b",
                       .doc = "The values joined into one string or binary; NULL if any is NULL.",
                       .examples = {{"concat('bee', 1)", "bee1"}, {"'a' || NULL", "NULL"}},
                       .bind = BindConcat});
  functions.push_back(
      {.name = "concat_ws",
       .signature = "concat_ws(separator, text | array, ...)",
       .doc = "The strings and the arrays' elements, joined by the separator. NULL arguments are "
              "left out; a NULL element is written as null.",
       .examples = {{"concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c"}},
       .bind = BindConcatWs});
  functions.push_back({.name = "elt",
                       .signature = "elt(n, text, ...)",
                       .doc = "The nth of the texts, counted from 1; NULL if there is none.",
                       .examples = {{"elt(2, 'a', 'b')", "b"}},
                       .bind = BindElt});
  functions.push_back({.name = "length",
                       .signature = "length(value)",
                       .doc = "The number of characters in a string, or of bytes in a binary.",
                       .examples = {{"length('Bär')", "3"}},
                       .bind = Length(Counting::kByType)});
  functions.push_back({.name = "character_length",
                       .aliases = {"char_length"},
                       .signature = "character_length(value)",
                       .doc = "The number of UTF-8 characters in a string or binary.",
                       .examples = {{"character_length('Bär')", "3"}},
                       .bind = Length(Counting::kCharacters)});
  functions.push_back({.name = "octet_length",
                       .signature = "octet_length(value)",
                       .doc = "The number of bytes in a string or binary.",
                       .examples = {{"octet_length('Bär')", "4"}},
                       .bind = Length(Counting::kBytes)});
  functions.push_back({.name = "trim",
                       .signature = "trim(text[, characters])",
                       .doc = "The text without spaces, or the given characters, at either end.",
                       .examples = {{"trim('  bee ')", "bee"}, {"trim('xybeex', 'xy')", "bee"}},
                       .bind = Trimming(true, true)});
  functions.push_back({.name = "ltrim",
                       .signature = "ltrim(text[, characters])",
                       .doc = "The text without spaces, or the given characters, at its start.",
                       .examples = {{"ltrim('0070', '0')", "70"}},
                       .bind = Trimming(true, false)});
  functions.push_back({.name = "rtrim",
                       .signature = "rtrim(text[, characters])",
                       .doc = "The text without spaces, or the given characters, at its end.",
                       .examples = {{"rtrim('0070', '0')", "007"}},
                       .bind = Trimming(false, true)});
  functions.push_back(
      {.name = "lpad",
       .signature = "lpad(text, length, pad)",
       .doc = "The text cut or padded on the left to `length` characters; NULL if `pad` is empty.",
       .examples = {{"lpad('7', 3, '0')", "007"}},
       .bind = Filler({CastTo(kString), kInt, CastTo(kString)}, PadLeft)});
  functions.push_back(
      {.name = "rpad",
       .signature = "rpad(text, length, pad)",
       .doc = "The text cut or padded on the right to `length` characters; NULL if `pad` is empty.",
       .examples = {{"rpad('a', 4, 'xy')", "axyx"}},
       .bind = Filler({CastTo(kString), kInt, CastTo(kString)}, PadRight)});
  functions.push_back({.name = "repeat",
                       .signature = "repeat(text, n)",
                       .doc = "The text `n` times over.",
                       .examples = {{"repeat('ab', 3)", "ababab"}},
                       .bind = Filler({kString, kInt}, Repeat)});
  functions.push_back({.name = "space",
                       .signature = "space(n)",
                       .doc = "A string of `n` spaces.",
                       .examples = {{"concat('a', space(2), 'b')", "a  b"}},
                       .bind = Filler({kInt}, Repeat)});
  functions.push_back(
      {.name = "reverse",
       .signature = "reverse(text)",
       .doc = "The characters in reverse order.",
       .examples = {{"reverse('Bär')", "räB"}},
       .bind = Fixed({kString}, kString,
                     PerRow([](string_view text, std::string& out) { Reverse(text, out); }))});
}

}  // namespace skep
