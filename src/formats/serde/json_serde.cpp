#include <simdjson.h>

#include <map>

#include "common/error.h"
#include "common/properties.h"
#include "formats/serde/timestamp_formats.h"
#include "formats/serde/value_serde.h"
#include "types/base64.h"
#include "types/cast.h"
#include "types/number_text.h"
#include "types/value_text.h"

namespace skep {
namespace {

namespace json = simdjson::ondemand;

static_assert(kBufferPadding >= simdjson::SIMDJSON_PADDING);

bool HasFraction(std::string_view number) {
  return number.find_first_of("123456789", number.find('.')) != std::string_view::npos;
}

// Follows HiveJsonReader, whose conversions are Jackson's: text that is no number counts as 0.
class JsonParser {
 public:
  JsonParser(const FormatOptions& options, std::vector<bool> wanted)
      : columns_(options.declared),
        wanted_(std::move(wanted)),
        zone_(options.zone),
        timestamp_formats_(options.properties),
        ignores_extra_(IsTrue(options.properties, "text.ignore.extra.fields", true)),
        strict_(IsTrue(options.properties, kStrictText)),
        allows_empty_(IsTrue(options.properties, "text.null.empty.line")),
        stringifies_(IsTrue(options.properties, "json.stringify.complex.fields", true)) {}

  void Parse(std::string_view record, Row& row, std::string& fault) {
    if (record.empty() && allows_empty_) return;
    try {
      json::document document =
          parser_.iterate(record.data(), record.size(), record.size() + kBufferPadding);
      ReadFields(document.get_object(), columns_, &wanted_, row);
      fault = std::exchange(fault_, {});
    } catch (const simdjson::simdjson_error& error) {
      throw Error(ErrorCode::kCorruptFile,
                  "The line {:.80?} is not a JSON object of the table's "
                  "types: {}",
                  record, error.what())
          .Remedy(record.empty() ? "The property text.null.empty.line allows empty lines." : "");
    }
  }

 private:
  // A key such as _col2 gives a position.
  static std::optional<size_t> FieldOf(std::span<const Field> fields, std::string_view key) {
    if (key.starts_with("_col")) {
      const auto position = ParseIntegerAs<uint32_t>(key.substr(4));
      if (position && *position < fields.size()) return position;
    }
    return FindField(fields, key);
  }

  void ReadFields(json::object object, std::span<const Field> fields,
                  const std::vector<bool>* wanted, Row& values) {
    for (json::field member : object) {
      const std::string_view key = member.unescaped_key();
      const auto index = FieldOf(fields, key);
      if (!index && !ignores_extra_) {
        throw Error(ErrorCode::kSchemaMismatch, "The JSON key {:?} names no field", key);
      }
      if (!index && strict_ && fault_.empty()) {
        fault_ = fmt::format("key {:.60?}: the table has no such field.", key);
      }
      if (index && wanted != nullptr) column_ = *index;
      if (index && (wanted == nullptr || (*wanted)[*index])) {
        values[*index] = Read(member.value(), fields[*index].type);
      }
    }
  }

  // The last value of equal keys counts, in the place of the first.
  Value ReadMap(json::object object, const Type& type) {
    std::vector<Value> entries;
    std::map<Value, size_t> positions;
    for (json::field member : object) {
      Value key = FromText(member.unescaped_key(), type.child(0));
      if (key.IsNull()) continue;
      const auto [found, added] = positions.emplace(key, entries.size());
      if (added) entries.emplace_back();
      entries[found->second] = Value::Items({std::move(key), Read(member.value(), type.child(1))});
    }
    return Value::Items(std::move(entries));
  }

  Value Read(json::value value, const Type& type) {
    if (value.is_null()) return {};
    std::vector<Value> items;
    switch (type.kind()) {
      case TypeKind::kArray:
        for (json::value item : value.get_array()) items.push_back(Read(item, type.child(0)));
        return Value::Items(std::move(items));
      case TypeKind::kStruct:
        items.resize(type.children().size());
        ReadFields(value.get_object(), type.children(), nullptr, items);
        return Value::Items(std::move(items));
      case TypeKind::kMap:
        return ReadMap(value.get_object(), type);
      case TypeKind::kUnion:
        throw Error(ErrorCode::kUnsupported, "JsonSerDe cannot read {}", type);
      default:
        return ReadScalar(value, type);
    }
  }

  Value ReadScalar(json::value value, const Type& type) {
    switch (json::json_type(value.type())) {
      case json::json_type::string:
        return FromText(value.get_string(), type);
      case json::json_type::boolean: {
        const bool truth = value.get_bool();
        if (type.IsNumeric()) return FromText(truth ? "1" : "0", type);
        return FromText(truth ? "true" : "false", type);
      }
      case json::json_type::number: {
        const std::string_view digits = Trim(value.raw_json_token());
        const std::optional<double> number = ParseDouble(digits);
        if (!number) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
        return type.Is(TypeKind::kBoolean) ? Value::Boolean(*number != 0) : FromText(digits, type);
      }
      default: {
        if (!type.Is(TypeKind::kString) || !stringifies_) {
          throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
        }
        const std::string_view raw = value.raw_json();
        std::string compact(raw.size(), '\0');
        size_t size = 0;
        if (const auto error = simdjson::minify(raw.data(), raw.size(), compact.data(), size)) {
          throw simdjson::simdjson_error(error);
        }
        compact.resize(size);
        return Value::Bytes(std::move(compact));
      }
    }
  }

  Value FromText(std::string_view text, const Type& type) {
    bool exact = true;
    Value value = Convert(text, type, exact);
    if ((!exact || value.IsNull()) && !text.empty() && fault_.empty()) {
      fault_ = DescribeUnparsed(columns_[column_].name, text, type);
    }
    return value;
  }

  Value Convert(std::string_view text, const Type& type, bool& exact) {
    if (type.IsInteger()) {
      if (const auto whole = ParseInteger(Trim(text))) {
        Value value = CastValue(Value::Integer(*whole), TypeKind::kBigInt, type, zone_);
        exact = value.integer() == *whole && !HasFraction(Trim(text));
        return value;
      }
    }
    if (type.IsInteger() || type.IsFloating()) {
      const std::optional<double> real = ParseDouble(text);
      Value value = CastValue(Value::Real(real.value_or(0)), TypeKind::kDouble, type, zone_);
      exact = real && (type.IsFloating() || static_cast<double>(value.integer()) == *real);
      return value;
    }
    if (type.Is(TypeKind::kBoolean)) {
      exact = ParseBoolean(Trim(text)).has_value();
      return Value::Boolean(!EqualsIgnoreCase(Trim(text), "false"));
    }
    if (type.Is(TypeKind::kTimestamp) || type.Is(TypeKind::kInstant)) {
      const std::optional<Int128> timestamp = timestamp_formats_.Parse(text);
      return timestamp ? Value::Wide(*timestamp) : Value();
    }
    std::string bytes;
    if (type.Is(TypeKind::kBinary) && text.size() % 4 == 0 && AppendFromBase64(text, bytes)) {
      return Value::Bytes(std::move(bytes));
    }
    return CastValue(Value::Bytes(std::string(text)), TypeKind::kString, type, zone_);
  }

  Schema columns_;
  std::vector<bool> wanted_;
  TimeZone zone_;
  TimestampFormats timestamp_formats_;
  bool ignores_extra_;
  bool strict_;
  bool allows_empty_;
  bool stringifies_;
  json::parser parser_;
  size_t column_ = 0;  // that is being read
  std::string fault_;
};

// JSON is Unicode, its keys cannot be null, and the reader knows no unions.
void RefuseWhatJsonLoses(const Value& value, const Type& type) {
  if (value.IsNull()) return;
  const auto refuse = [](std::string_view what) {
    throw Error(ErrorCode::kInvalidValue, "{} could not be read back from JSON", what)
        .Remedy(
            fmt::format("Use ORC, or SET {}=true to write it as Hive does.", kAllowAmbiguousText));
  };
  if (type.IsText() && !simdjson::validate_utf8(value.bytes()))
    refuse("A string that is not UTF-8");
  if (type.Is(TypeKind::kUnion)) refuse("A UNIONTYPE");
  if (!type.IsNested()) return;
  for (size_t i = 0; i < value.items().size(); ++i) {
    const Value& item = value.items()[i];
    if (!type.Is(TypeKind::kMap)) {
      RefuseWhatJsonLoses(item, type.child(type.Is(TypeKind::kArray) ? 0 : i));
      continue;
    }
    if (item.items()[0].IsNull()) refuse("A map's entry with a NULL key");
    RefuseWhatJsonLoses(item.items()[0], type.child(0));
    RefuseWhatJsonLoses(item.items()[1], type.child(1));
  }
}

class Json final : public ValueSerDe {
  RecordParser Parser(const FormatOptions& options,
                      const std::vector<bool>& wanted) const override {
    return [parser = std::make_shared<JsonParser>(options, wanted)](std::string_view record,
                                                                    Row& row, std::string& fault) {
      parser->Parse(record, row, fault);
    };
  }

  // An instant is written in UTC, as that is how it is read.
  RecordPrinter Printer(const FormatOptions& options) const override {
    return [type = Type::Struct(options.declared),
            checks = !IsTrue(options.properties, kAllowAmbiguousText)](const Row& row,
                                                                       std::string& out) {
      const Value record = Value::Items(row);
      if (checks) RefuseWhatJsonLoses(record, type);
      AppendJson(record, type, TimeZone(), out);
    };
  }
};

}  // namespace

const SerDe& JsonSerDe() {
  static const Json kSerDe;
  return kSerDe;
}

}  // namespace skep
