// Reading JSON text as a value of a given type, by the rules of Hive's HiveJsonReader.

#include <simdjson.h>

#include <boost/container/small_vector.hpp>
#include <map>

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/documents/json_dialect.h"
#include "functions/families.h"
#include "functions/nested/vectors.h"
#include "sql/parse.h"
#include "types/base64.h"
#include "types/cast.h"
#include "types/number_text.h"

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using simdjson::ondemand::json_type;
using JsonValue = simdjson::ondemand::value;

[[noreturn]] void Mismatch(std::string_view found, const Type& type) {
  throw Error(ErrorCode::kInvalidValue, "json_read cannot read {} as {}", found, type);
}

// Jackson's asInt and its kin give 0 for text that is no number.
Value NumberOf(std::string_view text, json_type kind, const Type& type) {
  if (const auto exact = type.IsInteger() ? ParseInteger(Trim(text)) : std::nullopt) {
    return type.Is(kBigInt) ? Value::Integer(*exact)
                            : CastValue(Value::Integer(*exact), kBigInt, type, {});
  }
  const double real =
      kind == json_type::boolean ? (text == "true" ? 1 : 0) : ParseDouble(text).value_or(0);
  return CastValue(Value::Real(real), kDouble, type, {});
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

void SetValid(Vector& vector, idx_t row) { FlatVector::ValidityMutable(vector).SetValid(row); }

// Makes room for one more element at the end of a list vector's child, and returns its row.
idx_t AddElement(Vector& lists) {
  const idx_t row = ListVector::GetListSize(lists);
  ListVector::Reserve(lists, row + 1);
  ListVector::SetListSize(lists, row + 1);
  // If the document turns out not to be strict, the element stays behind unused, and kernels that
  // work on a whole child still read it.
  SetNull(ListVector::GetChildMutable(lists), row);
  return row;
}

// Reads documents straight into a flat vector. A row may be written again, as a repeated key needs.
class DocumentReader {
 public:
  DocumentReader(Type type, TimeZone zone) : type_(std::move(type)), zone_(std::move(zone)) {}

  void operator()(DataChunk& arguments, Vector& result) {
    const Texts documents(arguments.data[0]);
    const idx_t count = arguments.size();
    FlatVector::SetSize(result, count);
    for (idx_t row = 0; row < count; ++row) {
      const std::optional<std::string_view> text = documents[row];
      if (!text) {
        SetNull(result, row);
        continue;
      }
      // Strict JSON, which most is, needs no rewriting.
      if (ReadDocument(*text, row, result) == simdjson::SUCCESS) continue;
      ToStrictJson(*text, 0, strict_);
      if (const auto error = ReadDocument(strict_, row, result); error != simdjson::SUCCESS) {
        throw Error(ErrorCode::kInvalidValue, "json_read got wrong JSON: {}",
                    simdjson::error_message(error));
      }
    }
  }

 private:
  simdjson::error_code ReadDocument(std::string_view text, idx_t row, Vector& out) {
    thread_local simdjson::ondemand::parser parser;
    // In brackets, a document that is a single number or string reads like any other value.
    const size_t size = text.size() + 2;
    if (wrapped_.size() < size + simdjson::SIMDJSON_PADDING) {
      wrapped_.resize(size + simdjson::SIMDJSON_PADDING);
    }
    wrapped_.front() = '[';
    *std::ranges::copy(text, wrapped_.data() + 1).out = ']';
    simdjson::ondemand::document document;
    if (const auto error = parser.iterate(wrapped_.data(), size, wrapped_.size()).get(document)) {
      return error;
    }
    try {
      auto roots = document.get_array();
      if (auto root = roots.begin(); root != roots.end()) {
        Read((*root).value(), type_, row, out);
      } else {
        SetNull(out, row);
      }
    } catch (const simdjson::simdjson_error& error) {
      return error.error();
    }
    return simdjson::SUCCESS;
  }

  void Read(JsonValue json, const Type& type, idx_t row, Vector& out) const {
    const json_type kind = json.type();
    if (kind == json_type::null && json.is_null()) return SetNull(out, row);
    if (kind == json_type::array) {
      if (!type.Is(kArray)) Mismatch("an array", type);
      ReadArray(json, type, row, out);
    } else if (kind != json_type::object) {
      ReadPrimitive(json, kind, type, row, out);
    } else if (type.Is(kStruct)) {
      ReadStruct(json, type, row, out);
    } else {
      if (!type.Is(kMap)) Mismatch("an object", type);
      ReadMap(json, type, row, out);
    }
  }

  void ReadPrimitive(JsonValue json, json_type kind, const Type& type, idx_t row,
                     Vector& out) const {
    std::string_view text;
    if (kind == json_type::string) {
      text = json.get_string();
    } else if (kind == json_type::boolean) {
      text = json.get_bool() ? "true" : "false";
    } else {
      text = Trim(json.raw_json_token());
      if (json.get_double().error() != simdjson::SUCCESS) Mismatch(text, type);
    }
    if (type.IsNested()) Mismatch(text, type);
    if (type.Is(kString)) {
      FlatVector::GetDataMutableUnsafe<duckdb::string_t>(out)[row] =
          CopyString(text, duckdb::StringVector::GetStringHeap(out));
      SetValid(out, row);
    } else {
      WriteValue(Primitive(text, kind, type, zone_), type, row, out);
    }
  }

  void ReadStruct(JsonValue json, const Type& type, idx_t row, Vector& out) const {
    auto& fields = duckdb::StructVector::GetEntries(out);
    SetValid(out, row);
    boost::container::small_vector<bool, 64> is_given(fields.size(), false);
    for (auto member : json.get_object()) {
      const std::string_view key = member.unescaped_key();
      const std::optional<size_t> index = type.FindField(key);
      if (!index) Mismatch(fmt::format("an object with the key '{}'", key), type);
      Read(member.value(), type.child(*index), row, fields[*index]);
      is_given[*index] = true;
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!is_given[i]) SetNull(fields[i], row);
    }
  }

  void ReadArray(JsonValue json, const Type& type, idx_t row, Vector& out) const {
    const idx_t start = ListVector::GetListSize(out);
    for (auto item : json.get_array()) {
      const idx_t element = AddElement(out);
      Read(item.value(), type.child(0), element, ListVector::GetChildMutable(out));
    }
    EndList(start, row, out);
  }

  void ReadMap(JsonValue json, const Type& type, idx_t row, Vector& out) const {
    const idx_t start = ListVector::GetListSize(out);
    std::map<Value, idx_t> places;
    for (auto member : json.get_object()) {
      const auto [place, is_new] = places.try_emplace(
          Primitive(member.unescaped_key(), json_type::string, type.child(0), zone_));
      if (is_new) place->second = AddElement(out);
      Vector& entries = ListVector::GetChildMutable(out);
      SetValid(entries, place->second);
      auto& parts = duckdb::StructVector::GetEntries(entries);
      WriteValue(place->first, type.child(0), place->second, parts[0]);
      Read(member.value(), type.child(1), place->second, parts[1]);
    }
    EndList(start, row, out);
  }

  static void EndList(idx_t start, idx_t row, Vector& lists) {
    FlatVector::GetDataMutableUnsafe<list_entry_t>(lists)[row] = {
        start, ListVector::GetListSize(lists) - start};
    SetValid(lists, row);
  }

  Type type_;
  TimeZone zone_;
  std::string strict_;
  std::string wrapped_;
};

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
  return StrictMayFail(types, type, MakeKernel(DocumentReader(type, call.context.zone)));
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
