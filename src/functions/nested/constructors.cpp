// Functions that build nested values, and that take them apart.

#include <algorithm>

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/sort_keys.h"
#include "types/coercion.h"
#include "vector/flat.h"

namespace skep {
namespace {

// The common type of every `step`th argument. Bare NULLs alone count as strings.
Type CommonTypeOfArguments(const Call& call, size_t first, size_t step) {
  Type common = kVoid;
  for (size_t i = first; i < call.arguments.size(); i += step) {
    const std::optional<Type> wider = CommonType(common, call.arguments[i].type);
    if (!wider) RejectArgument(call, i, fmt::format("compatible with {}", common));
    common = *wider;
  }
  return common.Is(kVoid) ? kString : common;
}

Vector InterleaveArguments(const DataChunk& arguments, size_t first, size_t step) {
  std::vector<const Vector*> columns;
  for (size_t i = first; i < arguments.ColumnCount(); i += step) {
    columns.push_back(&arguments.data[i]);
  }
  return Interleave(columns, columns.size());
}

Binding BindArray(const Call& call) {
  const Type element = CommonTypeOfArguments(call, 0, 1);
  if (call.arguments.empty()) return Always(Value::Items({}), Type::Array(element));
  return SeesNulls(std::vector(call.arguments.size(), element), Type::Array(element),
                   MakeKernel([](DataChunk& arguments, Vector& result) {
                     SetEqualRanges(arguments.size(), arguments.ColumnCount(), result);
                     SetElements(result, InterleaveArguments(arguments, 0, 1));
                   }));
}

void ExpectPairs(const Call& call) {
  if (call.arguments.size() % 2 == 0) return;
  throw Error(ErrorCode::kWrongArgumentCount, "{} takes its arguments in pairs, but was given {}",
              call.name, call.arguments.size());
}

Binding BindMap(const Call& call) {
  ExpectPairs(call);
  const Type key = CommonTypeOfArguments(call, 0, 2);
  const Type value = CommonTypeOfArguments(call, 1, 2);
  std::vector<Type> types;
  for (size_t i = 0; i < call.arguments.size(); i += 2) {
    ExpectPrimitive(call, i);
    types.insert(types.end(), {key, value});
  }
  if (types.empty()) return Always(Value::Items({}), Type::Map(key, value));
  return SeesNulls(types, Type::Map(key, value),
                   MakeKernel([](DataChunk& arguments, Vector& result) {
                     SetEqualRanges(arguments.size(), arguments.ColumnCount() / 2, result);
                     SetMapEntries(InterleaveArguments(arguments, 0, 2),
                                   InterleaveArguments(arguments, 1, 2), arguments.size(), result);
                   }));
}

// The fields are the last argument of each group of `step`.
Binding BindStructOf(std::vector<Field> fields, size_t step) {
  return SeesNulls({}, Type::Struct(std::move(fields)),
                   MakeKernel([step](DataChunk& arguments, Vector& result) {
                     duckdb::FlatVector::SetSize(result, arguments.size());
                     auto& children = duckdb::StructVector::GetEntries(result);
                     for (size_t i = 0; i < children.size(); ++i) {
                       children[i].Reference(arguments.data[i * step + step - 1]);
                       children[i].Flatten();
                     }
                   }));
}

Binding BindStruct(const Call& call) {
  ExpectCount(call, 1, kAnyCount);
  std::vector<Field> fields;
  fields.reserve(call.arguments.size());
  for (const Argument& argument : call.arguments) {
    fields.push_back({fmt::format("col{}", fields.size() + 1), argument.type});
  }
  return BindStructOf(std::move(fields), 1);
}

Binding BindNamedStruct(const Call& call) {
  ExpectCount(call, 2, kAnyCount);
  ExpectPairs(call);
  std::vector<Field> fields;
  for (size_t i = 0; i < call.arguments.size(); i += 2) {
    const Value name = ExpectConstant(call, i, kString);
    if (name.IsNull()) RejectArgument(call, i, "a field's name");
    fields.push_back({ToLower(name.bytes()), call.arguments[i + 1].type});
  }
  return BindStructOf(std::move(fields), 2);
}

// A flat vector of the values in the rows that have this tag, and of NULL in the others.
Vector WhereTagIs(std::span<const int8_t> tags, int64_t tag, const Vector& values) {
  const auto matches = static_cast<size_t>(std::ranges::count(tags, static_cast<int8_t>(tag)));
  if (matches == tags.size()) return Flat(values);
  Picks picks(tags.size(), kNoRow);
  for (duckdb::sel_t row = 0; matches > 0 && row < picks.size(); ++row) {
    picks[row] = tags[row] == tag ? row : kNoRow;
  }
  return Gather(values, picks);
}

void CreateUnions(DataChunk& arguments, Vector& result) {
  const idx_t count = arguments.size();
  const Cells<int32_t> given(arguments.data[0]);
  const auto members = static_cast<int32_t>(arguments.ColumnCount()) - 1;
  duckdb::FlatVector::SetSize(result, count);
  auto& fields = duckdb::StructVector::GetEntries(result);
  const std::span tags(RowsOf<int8_t>(fields[0], count), count);
  for (idx_t row = 0; row < count; ++row) {
    const int32_t* tag = given[row];
    tags[row] = static_cast<int8_t>(tag != nullptr ? *tag : -1);
    if (tag == nullptr) {
      SetNull(result, row);
    } else if (*tag < 0 || *tag >= members) {
      throw Error(ErrorCode::kInvalidValue, "create_union got the tag {}, but its tags are 0 to {}",
                  *tag, members - 1);
    }
  }
  for (int32_t tag = 0; tag < members; ++tag) {
    fields[tag + 1].Reference(WhereTagIs(tags, tag, arguments.data[tag + 1]));
  }
}

Binding BindCreateUnion(const Call& call) {
  ExpectCount(call, 2, 1 + INT8_MAX);
  std::vector<Type> types = ArgumentTypes(call);
  types.front() = ExpectInt(call, 0);
  const Type result = Type::Union({types.begin() + 1, types.end()});
  return {.arguments = types, .result = result, .kernel = MakeKernel(CreateUnions)};
}

Type UnionsAsStructs(const Type& type) {
  if (!type.IsNested()) return type;
  std::vector<Field> children(type.children().begin(), type.children().end());
  for (size_t i = 0; i < children.size(); ++i) {
    children[i].type = UnionsAsStructs(children[i].type);
    if (type.Is(kUnion)) children[i].name = fmt::format("tag_{}", i);
  }
  return type.Is(kUnion) ? Type::Struct(children) : type.WithChildren(children);
}

Value UnionsAsStructs(const Value& value, const Type& type) {
  if (value.IsNull() || !type.IsNested()) return value;
  if (type.Is(kUnion)) {
    std::vector<Value> fields(type.children().size());
    const auto tag = static_cast<size_t>(value.items()[0].integer());
    fields[tag] = UnionsAsStructs(value.items()[1], type.child(tag));
    return Value::Items(std::move(fields));
  }
  std::vector<Value> items = value.items();
  for (size_t i = 0; i < items.size(); ++i) {
    if (type.Is(kMap)) {
      const std::vector<Value>& entry = value.items()[i].items();
      items[i] = Value::Items({entry[0], UnionsAsStructs(entry[1], type.child(1))});
    } else {
      items[i] = UnionsAsStructs(items[i], type.child(type.Is(kArray) ? 0 : i));
    }
  }
  return Value::Items(std::move(items));
}

Binding BindExtractUnion(const Call& call) {
  ExpectCount(call, 1, 2);
  const Type type = call.arguments[0].type;
  if (call.arguments.size() == 1) {
    const Type result = UnionsAsStructs(type);
    if (result == type) RejectArgument(call, 0, "of a type that contains a union");
    return Strict({}, result, PerValueRow({type}, result, [type](std::span<const Value> row) {
                    return UnionsAsStructs(row[0], type);
                  }));
  }
  ExpectKind(call, 0, kUnion);
  const Value tag = ExpectConstant(call, 1, ExpectInt(call, 1));
  if (tag.IsNull() || tag.integer() < 0 || tag.integer() >= std::ssize(type.children())) {
    RejectArgument(call, 1, fmt::format("a tag from 0 to {}", type.children().size() - 1));
  }
  const Type& member = type.child(tag.integer());
  // Whatever tag a NULL union has, its members are NULL.
  return Strict({type, kInt}, member,
                MakeKernel([wanted = tag.integer()](DataChunk& arguments, Vector& result) {
                  const Vector unions = Flat(arguments.data[0]);
                  const std::span tags(duckdb::FlatVector::GetData<int8_t>(FieldOf(unions, 0)),
                                       arguments.size());
                  result.Reference(WhereTagIs(tags, wanted, FieldOf(unions, wanted + 1)));
                }));
}

void IndexArrays(DataChunk& arguments, Vector& result) {
  const Lists lists(arguments.data[0]);
  const Cells<int32_t> indexes(arguments.data[1]);
  Picks picks(arguments.size(), kNoRow);
  for (idx_t row = 0; row < picks.size(); ++row) {
    const list_entry_t* list = lists[row];
    const int32_t* index = indexes[row];
    if (list != nullptr && index != nullptr && static_cast<idx_t>(*index) < list->length) {
      picks[row] = static_cast<duckdb::sel_t>(list->offset + *index);
    }
  }
  result.Reference(Gather(ElementsOf(arguments.data[0]), picks));
}

void IndexMaps(DataChunk& arguments, Vector& result) {
  const Lists maps(arguments.data[0]);
  const Vector& entries = ElementsOf(arguments.data[0]);
  const SortKeys keys(FieldOf(entries, 0));
  const SortKeys wanted(arguments.data[1]);
  Picks picks(arguments.size(), kNoRow);
  for (idx_t row = 0; row < picks.size(); ++row) {
    const list_entry_t* map = maps[row];
    if (map != nullptr && wanted[row].present) picks[row] = keys.Find(*map, wanted[row]);
  }
  result.Reference(Gather(FieldOf(entries, 1), picks));
}

const Type& ExpectCollection(const Call& call, size_t index) {
  const Type& type = call.arguments[index].type;
  if (!type.Is(kArray) && !type.Is(kMap)) RejectArgument(call, index, "an array or a map");
  return type;
}

Binding BindIndex(const Call& call) {
  ExpectCount(call, 2);
  const Type& type = ExpectCollection(call, 0);
  if (type.Is(kArray)) {
    return Strict(Match(call, {type, kInt}), type.child(0), MakeKernel(IndexArrays));
  }
  // Casting the subscript to the key's own length or scale could make it equal the wrong key.
  Type key = Match(call, {type, type.child(0)})[1];
  if (key.Is(kVarchar)) key = kString;
  if (key.Is(kChar)) key = Type::Char(255);
  if (key.Is(kDecimal)) key = CommonType(key, call.arguments[1].type).value_or(key);
  return Strict({key.Is(kDecimal) ? Type::Map(key, type.child(1)) : type, key}, type.child(1),
                MakeKernel(IndexMaps));
}

Binding BindSize(const Call& call) {
  ExpectCount(call, 1);
  if (call.arguments[0].type.Is(kVoid)) return Always(Value::Integer(-1), kInt);
  ExpectCollection(call, 0);
  return SeesNulls({}, kInt, MakeKernel([](DataChunk& arguments, Vector& result) {
                     const Lists lists(arguments.data[0]);
                     const idx_t count = arguments.size();
                     auto* const sizes = RowsOf<int32_t>(result, count);
                     for (idx_t row = 0; row < count; ++row) {
                       const list_entry_t* list = lists[row];
                       sizes[row] = list != nullptr ? static_cast<int32_t>(list->length) : -1;
                     }
                   }));
}

Binder MapPart(size_t part) {
  return [part](const Call& call) {
    ExpectCount(call, 1);
    const Type& map = ExpectKind(call, 0, kMap);
    return SeesNulls({}, Type::Array(map.child(part)),
                     MakeKernel([part](DataChunk& arguments, Vector& result) {
                       CopyRanges(arguments.data[0], arguments.size(), result);
                       SetElements(result, FieldOf(ElementsOf(arguments.data[0]), part));
                     }));
  };
}

}  // namespace

void AddNestedValueFunctions(std::vector<Function>& functions) {
  functions.push_back({.name = "array",
                       .signature = "array(value, ...)",
                       .doc = "An array of the values, cast to their common type.",
                       .examples = {{"array(1, 2, NULL)", "[1,2,null]"}, {"array()", "[]"}},
                       .bind = BindArray});
  functions.push_back(
      {.name = "map",
       .signature = "map(key, value, ...)",
       .doc = "A map of the pairs. A repeated key keeps its first place and its last value.",
       .examples = {{"map('a', 1, 'b', 2, 'a', 3)", R"({"a":3,"b":2})"}},
       .bind = BindMap});
  functions.push_back({.name = "struct",
                       .signature = "struct(value, ...)",
                       .doc = "A struct whose fields are named col1, col2 and so on.",
                       .examples = {{"struct(1, 'a')", R"({"col1":1,"col2":"a"})"}},
                       .bind = BindStruct});
  functions.push_back({.name = "named_struct",
                       .signature = "named_struct(name, value, ...)",
                       .doc = "A struct with the given fields. The names must be constants.",
                       .examples = {{"named_struct('x', 1, 'y', 'a')", R"({"x":1,"y":"a"})"}},
                       .bind = BindNamedStruct});
  functions.push_back({.name = "create_union",
                       .signature = "create_union(tag, value, ...)",
                       .doc = "A union of the values' types that holds value number `tag`, from 0.",
                       .examples = {{"create_union(1, 7, 'a')", R"({1:"a"})"}},
                       .bind = BindCreateUnion});
  functions.push_back(
      {.name = "extract_union",
       .signature = "extract_union(value[, tag])",
       .doc = "With a tag, that member of a union, or NULL if it holds another. Without, the value "
              "with each union in it turned into a struct of the fields tag_0, tag_1 and so on.",
       .examples = {{"extract_union(create_union(1, 7, 'a'))", R"({"tag_0":null,"tag_1":"a"})"},
                    {"extract_union(create_union(0, 7, 'a'), 0)", "7"}},
       .bind = BindExtractUnion});
  functions.push_back(
      {.name = "index",
       .signature = "array[position], map[key]",
       .doc = "An array's element, counted from 0, or a map's value. NULL if there is none.",
       .examples = {{"array('a', 'b')[1]", "b"}, {"map('a', 1)['z']", "NULL"}},
       .bind = BindIndex});
  functions.push_back({.name = "size",
                       .signature = "size(collection)",
                       .doc = "The number of elements in an array or a map; -1 for NULL.",
                       .examples = {{"size(array(4, 5))", "2"}, {"size(NULL)", "-1"}},
                       .bind = BindSize});
  functions.push_back({.name = "map_keys",
                       .signature = "map_keys(map)",
                       .doc = "An array of a map's keys, which is empty for NULL.",
                       .examples = {{"map_keys(map('a', 1, 'b', 2))", R"(["a","b"])"}},
                       .bind = MapPart(0)});
  functions.push_back({.name = "map_values",
                       .signature = "map_values(map)",
                       .doc = "An array of a map's values, which is empty for NULL.",
                       .examples = {{"map_values(map('a', 1, 'b', 2))", "[1,2]"}},
                       .bind = MapPart(1)});
}

}  // namespace skep
