// Reading JSON text as a value of a given type, by the rules of Hive's HiveJsonReader.

#include <simdjson.h>

#include <map>

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/documents/json_dialect.h"
#include "functions/families.h"
#include "sql/parse.h"
#include "types/base64.h"
#include "types/cast.h"
#include "types/number_text.h"

namespace skep {
namespace {

using simdjson::ondemand::json_type;
using JsonValue = simdjson::ondemand::value;

[[noreturn]] void Mismatch(std::string_view found, const Type& type) {
  throw Error(ErrorCode::kInvalidValue, "json_read cannot read {} as {}", found, type);
}

// Jackson's asInt and its kin give 0 for text that is no number.
Value NumberOf(std::string_view text, json_type kind, const Type& type) {
  const double real =
      kind == json_type::boolean ? (text == "true" ? 1 : 0) : ParseDouble(text).value_or(0);
  if (type.IsFloating()) return CastValue(Value::Real(real), kDouble, type, {});
  const std::optional<int64_t> exact = ParseInteger(Trim(text));
  return CastValue(exact ? Value::Integer(*exact) : Value::Real(real), exact ? kBigInt : kDouble,
                   type, {});
}

Value Primitive(std::string_view text, json_type kind, const Type& type, const TimeZone& zone) {
  if (type.IsInteger() || type.IsFloating()) return NumberOf(text, kind, type);
  if (type.Is(kBoolean)) {
    return Value::Boolean(!EqualsIgnoreCase(text, "false") &&
                          (kind != json_type::number || ParseInteger(text) != 0 ||
                           text.find('.') != std::string_view::npos));
  }
  std::string bytes;
  if (type.Is(kBinary) && text.size() % 4 == 0 && AppendFromBase64(text, bytes)) {
    return Value::Bytes(std::move(bytes));
  }
  Value value = CastValue(Value::Bytes(std::string(text)), kString, type, zone);
  if (value.IsNull() && type.IsTemporal()) Mismatch(fmt::format("'{}'", text), type);
  return value;
}

Value Read(JsonValue json, const Type& type, const TimeZone& zone);

Value ReadStruct(JsonValue json, const Type& type, const TimeZone& zone) {
  std::vector<Value> fields(type.children().size());
  for (auto member : json.get_object()) {
    const std::string_view key = member.unescaped_key();
    const std::optional<size_t> index = type.FindField(key);
    if (!index) Mismatch(fmt::format("an object with the key '{}'", key), type);
    fields[*index] = Read(member.value(), type.child(*index), zone);
  }
  return Value::Items(std::move(fields));
}

Value ReadMap(JsonValue json, const Type& type, const TimeZone& zone) {
  std::vector<Value> entries;
  std::map<Value, size_t> places;
  for (auto member : json.get_object()) {
    const Value key = Primitive(member.unescaped_key(), json_type::string, type.child(0), zone);
    const size_t place = places.emplace(key, entries.size()).first->second;
    entries.resize(places.size());
    entries[place] = Value::Items({key, Read(member.value(), type.child(1), zone)});
  }
  return Value::Items(std::move(entries));
}

Value Read(JsonValue json, const Type& type, const TimeZone& zone) {
  const json_type kind = json.type();
  if (json.is_null()) return {};
  if (kind == json_type::object) {
    if (type.Is(kStruct)) return ReadStruct(json, type, zone);
    if (type.Is(kMap)) return ReadMap(json, type, zone);
    Mismatch("an object", type);
  }
  if (kind == json_type::array) {
    if (!type.Is(kArray)) Mismatch("an array", type);
    std::vector<Value> items;
    for (auto item : json.get_array()) items.push_back(Read(item.value(), type.child(0), zone));
    return Value::Items(std::move(items));
  }
  std::string_view text = Trim(json.raw_json_token());
  if (kind == json_type::string) {
    text = json.get_string();
  } else if (kind == json_type::boolean) {
    text = json.get_bool() ? "true" : "false";
  } else if (json.get_double().error() != simdjson::SUCCESS) {
    Mismatch(text, type);
  }
  if (type.IsNested()) Mismatch(text, type);
  return Primitive(text, kind, type, zone);
}

Value ReadDocument(std::string_view text, const Type& type, const TimeZone& zone) {
  thread_local simdjson::ondemand::parser parser;
  // In brackets, a document that is a single number or string reads like any other value.
  std::string strict;
  ToStrictJson(text, 0, strict);
  const simdjson::padded_string wrapped(fmt::format("[{}]", strict));
  try {
    simdjson::ondemand::document document = parser.iterate(wrapped);
    for (auto root : document.get_array()) return Read(root.value(), type, zone);
    return {};
  } catch (const simdjson::simdjson_error& error) {
    throw Error(ErrorCode::kInvalidValue, "json_read got wrong JSON: {}", error.what());
  }
}

Binding BindJsonRead(const Call& call) {
  std::vector<Type> types = Match(call, {CastTo(kString), kString});
  const std::optional<std::string> name = ConstantText(call, 1);
  if (!name) RejectArgument(call, 1, "the constant name of a type");
  Type type;
  try {
    type = sql::ParseType(*name);
  } catch (const Error& error) {
    RejectArgument(call, 1, fmt::format("the name of a type ({})", error.what()));
  }
  const auto read = [type, zone = call.context.zone](std::span<const Value> row) {
    return row[0].IsNull() ? Value() : ReadDocument(row[0].bytes(), type, zone);
  };
  return StrictMayFail(types, type, PerValueRow(types, type, read));
}

}  // namespace

void AddJsonReadFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "json_read",
       .signature = "json_read(json, type)",
       .doc = "The JSON as a value of the named type. Wrong JSON, a key that a struct lacks and "
              "a value of the wrong shape are errors.",
       .examples = {{R"(json_read('{"n":[1,2]}', 'struct<n:array<int>,s:string>'))",
                     R"({"n":[1,2],"s":null})"}},
       .bind = BindJsonRead});
}

}  // namespace skep
