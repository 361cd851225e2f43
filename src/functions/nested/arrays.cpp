// Functions that search, sort and combine arrays.

#include <algorithm>
#include <deque>
#include <functional>

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/sort_keys.h"

namespace skep {
namespace {

using duckdb::sel_t;

const Type& ExpectArray(const Call& call, size_t count) {
  ExpectCount(call, count);
  return ExpectKind(call, 0, kArray);
}

// Hive converts nothing here: the second argument must have the very type.
std::vector<Type> ExpectSecond(const Call& call, const Type& type) {
  const Type& given = call.arguments[1].type;
  if (given != type && !given.Is(kVoid)) RejectArgument(call, 1, fmt::format("of type {}", type));
  return {call.arguments[0].type, type};
}

using ArrayBody = void (*)(const Type& element, DataChunk& arguments, Vector& result);

KernelPtr ArrayKernel(ArrayBody body, const Type& array) {
  return MakeKernel(std::bind_front(body, array.child(0)));
}

// Calls `pick(row, range, picker)` for each array that is not NULL, to choose from its elements.
template <typename Pick>
void PickFromEach(DataChunk& arguments, const Vector& source, Vector& result, Pick pick) {
  const Lists lists(arguments.data[0]);
  const idx_t count = arguments.size();
  ListPicker picker(result, count);
  for (idx_t row = 0; row < count; ++row) {
    if (const list_entry_t* list = lists[row]; list != nullptr && pick(row, *list, picker)) {
      picker.EndRow();
    } else {
      picker.NullRow();
    }
  }
  picker.Finish(source);
}

void Contains(const Type& element, DataChunk& arguments, Vector& result) {
  const Lists lists(arguments.data[0]);
  const SortKeys elements(ElementsOf(arguments.data[0]), element);
  const SortKeys wanted(arguments.data[1], element);
  const idx_t count = arguments.size();
  bool* const found = RowsOf<bool>(result, count);
  for (idx_t row = 0; row < count; ++row) {
    const list_entry_t* list = lists[row];
    found[row] =
        list != nullptr && wanted[row].present && elements.Find(*list, wanted[row]) != kNoRow;
  }
}

void Position(const Type& element, DataChunk& arguments, Vector& result) {
  const Lists lists(arguments.data[0]);
  const SortKeys elements(ElementsOf(arguments.data[0]), element);
  const SortKeys wanted(arguments.data[1], element);
  const idx_t count = arguments.size();
  auto* const positions = RowsOf<int32_t>(result, count);
  for (idx_t row = 0; row < count; ++row) {
    const list_entry_t* list = lists[row];
    if (list == nullptr || !wanted[row].present) {
      SetNull(result, row);
      continue;
    }
    const sel_t found = elements.Find(*list, wanted[row]);
    positions[row] = found == kNoRow ? 0 : static_cast<int32_t>(found - list->offset + 1);
  }
}

void Remove(const Type& element, DataChunk& arguments, Vector& result) {
  const Vector& source = ElementsOf(arguments.data[0]);
  const SortKeys elements(source, element);
  const SortKeys unwanted(arguments.data[1], element);
  PickFromEach(arguments, source, result, [&](idx_t row, list_entry_t list, ListPicker& picker) {
    if (!unwanted[row].present) return list.length == 0;
    for (idx_t i = list.offset; i < list.offset + list.length; ++i) {
      if (elements[i] != unwanted[row]) picker.Add(i);
    }
    return true;
  });
}

void Append(const Type& /*element*/, DataChunk& arguments, Vector& result) {
  const Vector& elements = ElementsOf(arguments.data[0]);
  PickFromEach(arguments, Concatenate({&elements, &arguments.data[1]}), result,
               [&](idx_t row, list_entry_t list, ListPicker& picker) {
                 picker.AddAll(list);
                 // GenericUDFArrayAppend leaves an empty array empty.
                 if (list.length > 0) picker.Add(elements.size() + row);
                 return true;
               });
}

// An array, and a value of its element type.
Binder WithElement(ArrayBody body, std::optional<Type> result, bool propagates_null) {
  return [=](const Call& call) {
    const Type& array = ExpectArray(call, 2);
    Binding binding = SeesNulls(ExpectSecond(call, array.child(0)), result.value_or(array),
                                ArrayKernel(body, array));
    binding.propagates_null = propagates_null;
    return binding;
  };
}

void Compact(const Type& /*element*/, DataChunk& arguments, Vector& result) {
  const Vector& source = ElementsOf(arguments.data[0]);
  const auto validity = source.Validity();
  PickFromEach(arguments, source, result, [&](idx_t, list_entry_t list, ListPicker& picker) {
    for (idx_t i = list.offset; i < list.offset + list.length; ++i) {
      if (validity.IsValid(i)) picker.Add(i);
    }
    return true;
  });
}

void Distinct(const Type& element, DataChunk& arguments, Vector& result) {
  const Vector& source = ElementsOf(arguments.data[0]);
  const SortKeys elements(source, element);
  KeyTable seen;
  PickFromEach(arguments, source, result, [&](idx_t, list_entry_t list, ListPicker& picker) {
    seen.Reset(list.length);
    for (idx_t i = list.offset; i < list.offset + list.length; ++i) {
      if (seen.Insert(elements[i])) picker.Add(i);
    }
    return true;
  });
}

// Sorts each array by keys that correspond to its elements. Equal elements keep their order.
void SortBy(DataChunk& arguments, const std::deque<SortKeys>& keys, bool descending,
            Vector& result) {
  const auto before = [&](sel_t left, sel_t right) {
    for (const SortKeys& key : keys) {
      if (const auto order = key[left] <=> key[right]; order != 0) return (order > 0) == descending;
    }
    return left < right;
  };
  PickFromEach(arguments, ElementsOf(arguments.data[0]), result,
               [&](idx_t, list_entry_t list, ListPicker& picker) {
                 picker.AddAll(list);
                 std::ranges::sort(picker.Row(), before);
                 return true;
               });
}

void Sort(const Type& element, DataChunk& arguments, Vector& result) {
  std::deque<SortKeys> keys;
  keys.emplace_back(ElementsOf(arguments.data[0]), element);
  SortBy(arguments, keys, false, result);
}

Binder OfOneArray(ArrayBody body) {
  return [body](const Call& call) {
    const Type& array = ExpectArray(call, 1);
    return Strict({}, array, ArrayKernel(body, array));
  };
}

Binding BindSortArray(const Call& call) {
  const Type& array = ExpectArray(call, 1);
  if (array.child(0).Is(kUnion)) RejectArgument(call, 0, "an array of values that have an order");
  return Strict({}, array, ArrayKernel(Sort, array));
}

Binding BindSortArrayBy(const Call& call) {
  ExpectCount(call, 2, kAnyCount);
  const Type& element = ExpectKind(call, 0, kArray).child(0);
  if (!element.Is(kStruct)) RejectArgument(call, 0, "an array of structs");
  std::vector<size_t> fields;
  bool descending = false;
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    const std::string name = ConstantText(call, i).value_or("");
    const std::string word = ToLower(Trim(name));
    if (i > 1 && i + 1 == call.arguments.size() && (word == "asc" || word == "desc")) {
      descending = word == "desc";
    } else if (const std::optional<size_t> field = element.FindField(name)) {
      fields.push_back(*field);
    } else {
      RejectArgument(call, i, fmt::format("the constant name of a field of {}", element));
    }
  }
  return Strict({}, call.arguments[0].type,
                MakeKernel([element, fields, descending](DataChunk& arguments, Vector& result) {
                  std::deque<SortKeys> keys;
                  for (const size_t field : fields) {
                    keys.emplace_back(FieldOf(ElementsOf(arguments.data[0]), field),
                                      element.child(field));
                  }
                  SortBy(arguments, keys, descending, result);
                }));
}

Binder Extreme(bool greatest) {
  return [greatest](const Call& call) {
    const Type& element = ExpectArray(call, 1).child(0);
    return Strict(
        {}, element, MakeKernel([element, greatest](DataChunk& arguments, Vector& result) {
          const Lists lists(arguments.data[0]);
          const SortKeys keys(ElementsOf(arguments.data[0]), element);
          Picks picks(arguments.size(), kNoRow);
          for (idx_t row = 0; row < picks.size(); ++row) {
            const list_entry_t* list = lists[row];
            if (list == nullptr) continue;
            sel_t& best = picks[row];
            for (idx_t i = list->offset; i < list->offset + list->length; ++i) {
              if (!keys[i].present) continue;
              if (best == kNoRow || (greatest ? keys[best] < keys[i] : keys[i] < keys[best])) {
                best = static_cast<sel_t>(i);
              }
            }
          }
          result.Reference(Gather(ElementsOf(arguments.data[0]), picks));
        }));
  };
}

void Slice(DataChunk& arguments, Vector& result) {
  const Cells<int32_t> starts(arguments.data[1]);
  const Cells<int32_t> lengths(arguments.data[2]);
  PickFromEach(arguments, ElementsOf(arguments.data[0]), result,
               [&](idx_t row, list_entry_t list, ListPicker& picker) {
                 if (list.length == 0) return true;
                 if (starts[row] == nullptr || lengths[row] == nullptr) return false;
                 const int64_t start = *starts[row];
                 const int64_t length = *lengths[row];
                 if (std::cmp_greater(start + length, list.length)) return true;
                 if (start < 0 || length < 0) {
                   throw Error(ErrorCode::kInvalidValue,
                               "array_slice takes no negative start or length, but got {} and {}",
                               start, length);
                 }
                 picker.AddAll({list.offset + start, static_cast<idx_t>(length)});
                 return true;
               });
}

Binding BindSlice(const Call& call) {
  const Type& array = ExpectArray(call, 3);
  return {.arguments = {array, ExpectInt(call, 1), ExpectInt(call, 2)},
          .result = array,
          .kernel = MakeKernel(Slice)};
}

enum class SetOperation : uint8_t { kUnion, kIntersect, kExcept };

void Combine(SetOperation operation, const Type& element, DataChunk& arguments, Vector& result) {
  const Vector& lefts = ElementsOf(arguments.data[0]);
  const Vector& rights = ElementsOf(arguments.data[1]);
  const SortKeys left_keys(lefts, element);
  const SortKeys right_keys(rights, element);
  const Lists right_lists(arguments.data[1]);
  const bool unites = operation == SetOperation::kUnion;
  KeyTable seen;
  KeyTable in_right;
  const auto pick = [&](idx_t row, list_entry_t left, ListPicker& picker) {
    const list_entry_t* right = right_lists[row];
    if (right == nullptr) return false;
    seen.Reset(left.length + (unites ? right->length : 0));
    if (!unites) {
      in_right.Reset(right->length);
      for (idx_t i = 0; i < right->length; ++i) in_right.Insert(right_keys[right->offset + i]);
    }
    for (idx_t i = left.offset; i < left.offset + left.length; ++i) {
      const bool wanted =
          unites || in_right.Contains(left_keys[i]) == (operation == SetOperation::kIntersect);
      if (wanted && seen.Insert(left_keys[i])) picker.Add(i);
    }
    for (idx_t i = right->offset; unites && i < right->offset + right->length; ++i) {
      if (seen.Insert(right_keys[i])) picker.Add(lefts.size() + i);
    }
    return true;
  };
  PickFromEach(arguments, unites ? Concatenate({&lefts, &rights}) : Vector::Ref(lefts), result,
               pick);
}

Binder OfTwoArrays(SetOperation operation) {
  return [operation](const Call& call) {
    const Type& array = ExpectArray(call, 2);
    ExpectKind(call, 1, kArray);
    return Strict(ExpectSecond(call, array), array,
                  MakeKernel(std::bind_front(Combine, operation, array.child(0))));
  };
}

// Java's own text for an element, from the text that CAST gives.
std::string_view JavaText(std::string_view text, const Type& type) {
  if (type.Is(kBoolean)) return text == "TRUE" ? "true" : "false";
  if (!type.Is(kDecimal) || type.scale() == 0) return text;
  const size_t last = text.find_last_not_of('0');
  return text.substr(0, text[last] == '.' ? last : last + 1);
}

void Join(const Type& type, DataChunk& arguments, Vector& result) {
  const Lists lists(arguments.data[0]);
  const Texts elements(ElementsOf(arguments.data[0]));
  const Texts separators(arguments.data[1]);
  const Texts stand_ins(arguments.data.back());
  const bool has_stand_in = arguments.ColumnCount() == 3;
  TextColumn joined;
  std::string text;
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const list_entry_t* list = lists[row];
    const auto separator = separators[row];
    if (list == nullptr || list->length == 0 || !separator) {
      joined.AddOrNull(std::nullopt);
      continue;
    }
    text.clear();
    bool first = true;
    for (idx_t i = list->offset; i < list->offset + list->length; ++i) {
      auto element = elements[i];
      if (element) element = JavaText(*element, type);
      if (!element && has_stand_in) element = stand_ins[row];
      if (!element) continue;
      if (!std::exchange(first, false)) text += *separator;
      text += *element;
    }
    joined.Add(text);
  }
  result.Reference(joined.Finish());
}

Binding BindJoin(const Call& call) {
  ExpectCount(call, 2, 3);
  if (ExpectKind(call, 0, kArray).child(0).IsNested()) {
    RejectArgument(call, 0, "an array of primitive values");
  }
  return SeesNulls(Match(call, {CastTo(Type::Array(kString)), CastTo(kString), CastTo(kString)}, 1),
                   kString, ArrayKernel(Join, call.arguments[0].type));
}

}  // namespace

void AddArrayFunctions(std::vector<Function>& functions) {
  functions.push_back({.name = "array_contains",
                       .signature = "array_contains(array, value)",
                       .doc = "Whether the array holds the value; false if either is NULL.",
                       .examples = {{"array_contains(array(1, 2), 2)", "true"}},
                       .bind = WithElement(Contains, kBoolean, false)});
  functions.push_back({.name = "array_position",
                       .signature = "array_position(array, value)",
                       .doc = "The value's first place in the array, counted from 1; 0 if absent.",
                       .examples = {{"array_position(array('a', 'b'), 'b')", "2"}},
                       .bind = WithElement(Position, kInt, true)});
  functions.push_back({.name = "array_remove",
                       .signature = "array_remove(array, value)",
                       .doc = "The array without the elements that equal the value.",
                       .examples = {{"array_remove(array(1, 2, 1), 1)", "[2]"}},
                       .bind = WithElement(Remove, std::nullopt, false)});
  functions.push_back(
      {.name = "array_append",
       .signature = "array_append(array, value)",
       .doc = "The array with the value at its end. As in Hive, an empty array stays empty.",
       .examples = {{"array_append(array(1, 2), 3)", "[1,2,3]"}},
       .bind = WithElement(Append, std::nullopt, false)});
  functions.push_back({.name = "array_compact",
                       .signature = "array_compact(array)",
                       .doc = "The array without its NULLs.",
                       .examples = {{"array_compact(array(1, NULL, 2))", "[1,2]"}},
                       .bind = OfOneArray(Compact)});
  functions.push_back({.name = "array_distinct",
                       .signature = "array_distinct(array)",
                       .doc = "The array with only the first of equal elements.",
                       .examples = {{"array_distinct(array(2, 1, 2))", "[2,1]"}},
                       .bind = OfOneArray(Distinct)});
  functions.push_back({.name = "array_min",
                       .signature = "array_min(array)",
                       .doc = "The least element that is not NULL.",
                       .examples = {{"array_min(array(2, NULL, 1))", "1"}},
                       .bind = Extreme(false)});
  functions.push_back({.name = "array_max",
                       .signature = "array_max(array)",
                       .doc = "The greatest element that is not NULL.",
                       .examples = {{"array_max(array(2, NULL, 1))", "2"}},
                       .bind = Extreme(true)});
  functions.push_back(
      {.name = "array_slice",
       .signature = "array_slice(array, start, length)",
       .doc = "`length` elements from `start`, counted from 0; empty if they pass the array's end.",
       .examples = {{"array_slice(array(1, 2, 3, 4), 1, 2)", "[2,3]"}},
       .bind = BindSlice});
  functions.push_back({.name = "array_union",
                       .signature = "array_union(array, other)",
                       .doc = "The distinct elements of both arrays.",
                       .examples = {{"array_union(array(1, 2), array(2, 3))", "[1,2,3]"}},
                       .bind = OfTwoArrays(SetOperation::kUnion)});
  functions.push_back({.name = "array_intersect",
                       .signature = "array_intersect(array, other)",
                       .doc = "The distinct elements of the first array that the other has too.",
                       .examples = {{"array_intersect(array(1, 2, 2), array(2, 3))", "[2]"}},
                       .bind = OfTwoArrays(SetOperation::kIntersect)});
  functions.push_back({.name = "array_except",
                       .signature = "array_except(array, other)",
                       .doc = "The distinct elements of the first array that the other lacks.",
                       .examples = {{"array_except(array(1, 1, 2), array(2, 3))", "[1]"}},
                       .bind = OfTwoArrays(SetOperation::kExcept)});
  functions.push_back(
      {.name = "array_join",
       .signature = "array_join(array, separator[, for_null])",
       .doc = "The elements as one string. NULLs are left out unless `for_null` stands in for "
              "them. An empty array gives NULL.",
       .examples = {{"array_join(array(1, NULL, 3), '-')", "1-3"},
                    {"array_join(array(1, NULL, 3), '-', '?')", "1-?-3"}},
       .bind = BindJoin});
  functions.push_back({.name = "sort_array",
                       .signature = "sort_array(array)",
                       .doc = "The array in ascending order, with NULLs first.",
                       .examples = {{"sort_array(array('b', NULL, 'a'))", R"([null,"a","b"])"}},
                       .bind = BindSortArray});
  functions.push_back(
      {.name = "sort_array_by",
       .signature = "sort_array_by(array, field, ...[, 'ASC' | 'DESC'])",
       .doc = "An array of structs, sorted by the named fields.",
       .examples = {{"sort_array_by(array(struct(1, 'a'), struct(2, 'b')), 'col2', 'DESC')",
                     R"([{"col1":2,"col2":"b"},{"col1":1,"col2":"a"}])"}},
       .bind = BindSortArrayBy});
}

}  // namespace skep
