#include "tables/delta/schema_json.h"

#include <algorithm>
#include <boost/json.hpp>
#include <functional>

#include "common/error.h"
#include "tables/delta/action_json.h"
#include "tables/delta/log_values.h"
#include "tables/delta/table_features.h"
#include "tables/delta/table_schema.h"
#include "types/number_text.h"

namespace skep::delta {
namespace {

namespace json = boost::json;

constexpr std::string_view kId = "delta.columnMapping.id";
constexpr std::string_view kPhysicalName = "delta.columnMapping.physicalName";

json::value Parse(std::string_view text) {
  constexpr size_t kDeepest = 1024;  // as simdjson's, by which the table is read
  json::parse_options options;
  options.max_depth = kDeepest;
  options.numbers = json::number_precision::precise;
  return json::parse(text, {}, options);
}

// Gives `body` the schema's fields, and returns the schema as it leaves them.
std::string WithFields(const Metadata& metadata, const std::function<void(json::array&)>& body) {
  RequireUtf8(metadata.schema_json, "its schema");
  try {
    json::value schema = Parse(metadata.schema_json.empty() ? R"({"type":"struct","fields":[]})"
                                                            : metadata.schema_json.c_str());
    body(schema.at("fields").as_array());
    return json::serialize(schema);
  } catch (const boost::system::system_error& error) {
    throw Error(ErrorCode::kCorruptFile, "The Delta log has no valid schema ({})",
                error.code().message());
  }
}

json::object& MetadataOf(json::value& field) {
  json::value& metadata = field.as_object()["metadata"];
  return metadata.is_object() ? metadata.get_object() : metadata.emplace_object();
}

std::string TextIn(const json::object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
}

bool AllowsNull(const json::value& holder, std::string_view key) {
  const json::value* value = holder.as_object().if_contains(key);
  return value == nullptr || !value->is_bool() || value->get_bool();
}

json::array::iterator FindColumn(json::array& fields, std::string_view name) {
  return std::ranges::find_if(fields, [&](const json::value& field) {
    return EqualsIgnoreCase(field.at("name").as_string(), name);
  });
}

void EditColumn(std::string_view name, Metadata& metadata,
                const std::function<void(json::array&, json::array::iterator)>& edit) {
  metadata.schema_json = WithFields(metadata, [&](json::array& fields) {
    auto* const field = FindColumn(fields, name);
    if (field == fields.end()) {
      throw Error(ErrorCode::kColumnNotFound, "The Delta table has no column {}", name);
    }
    edit(fields, field);
  });
}

void RequireFreeName(json::array& fields, std::string_view name) {
  if (FindColumn(fields, name) == fields.end()) return;
  throw Error(ErrorCode::kDuplicateColumn, "Duplicate column name: {}", name);
}

// Visits the struct fields and the names of the primitive types inside a type, parents first.
struct Walk {
  std::function<void(json::value& field)> on_field;
  std::function<void(std::string_view name)> on_primitive;

  void Fields(json::array& fields) const {
    for (json::value& field : fields) {
      on_field(field);
      Into(field.at("type"));
    }
  }

  void Into(json::value& type) const {
    if (type.is_string()) {
      if (on_primitive) on_primitive(type.get_string());
      return;
    }
    json::object& object = type.as_object();
    if (json::value* fields = object.if_contains("fields")) Fields(fields->as_array());
    for (const std::string_view key : {"elementType", "keyType", "valueType", "sqlType"}) {
      if (json::value* child = object.if_contains(key)) Into(*child);
    }
  }
};

ColumnRules RulesOfField(json::value& field);

ColumnRules RulesOfType(json::value& type, bool nullable) {
  ColumnRules rules{.nullable = nullable};
  if (type.is_string()) return rules;
  const std::string kind = TextIn(type.as_object(), "type");
  if (kind == "udt") return RulesOfType(type.at("sqlType"), nullable);
  if (kind == "array") {
    rules.children = {RulesOfType(type.at("elementType"), AllowsNull(type, "containsNull"))};
  } else if (kind == "map") {
    rules.children = {RulesOfType(type.at("keyType"), false),
                      RulesOfType(type.at("valueType"), AllowsNull(type, "valueContainsNull"))};
  } else if (kind == "struct") {
    for (json::value& field : type.at("fields").as_array()) {
      rules.children.push_back(RulesOfField(field));
    }
  }
  return rules;
}

ColumnRules RulesOfField(json::value& field) {
  ColumnRules rules = RulesOfType(field.at("type"), AllowsNull(field, "nullable"));
  const json::object& metadata = MetadataOf(field);
  if (const json::value* invariant = metadata.if_contains("delta.invariants")) {
    const json::value holder = invariant->is_string() ? Parse(invariant->get_string()) : *invariant;
    rules.invariant = holder.at("expression").at("expression").as_string().subview();
  }
  rules.generation = TextIn(metadata, "delta.generationExpression");
  rules.declared_text_type = TextIn(metadata, "__CHAR_VARCHAR_TYPE_STRING");
  return rules;
}

json::object FieldJson(const Field& field, bool nullable, std::string_view column);

json::value TypeJson(const Type& type, std::string_view column) {
  json::object nested;
  if (type.Is(TypeKind::kArray)) {
    nested["type"] = "array";
    nested["elementType"] = TypeJson(type.child(0), column);
    nested["containsNull"] = true;
  } else if (type.Is(TypeKind::kMap)) {
    nested["type"] = "map";
    nested["keyType"] = TypeJson(type.child(0), column);
    nested["valueType"] = TypeJson(type.child(1), column);
    nested["valueContainsNull"] = true;
  } else if (type.Is(TypeKind::kStruct)) {
    nested["type"] = "struct";
    json::array& fields = nested["fields"].emplace_array();
    for (const Field& field : type.children()) fields.push_back(FieldJson(field, true, column));
  } else if (const std::optional<std::string> name = PrimitiveName(type);
             name && !type.Is(TypeKind::kVoid) && !type.Is(TypeKind::kVariant)) {
    return json::string(*name);
  } else {
    throw Error(ErrorCode::kUnsupported, "Skep cannot store {} in the Delta column {}", type,
                column)
        .Remedy("Give it another type with CAST.");
  }
  return nested;
}

json::object FieldJson(const Field& field, bool nullable, std::string_view column) {
  json::object object;
  object["name"] = field.name;
  object["type"] = TypeJson(field.type, column);
  object["nullable"] = nullable;
  json::object& metadata = object["metadata"].emplace_object();
  if (!field.comment.empty()) metadata["comment"] = field.comment;
  return object;
}

}  // namespace

std::vector<ColumnRules> ReadColumnRules(const Metadata& metadata) {
  std::vector<ColumnRules> rules;
  WithFields(metadata, [&](json::array& fields) {
    for (json::value& field : fields) rules.push_back(RulesOfField(field));
  });
  return rules;
}

std::vector<std::string> FeaturesOfSchema(const Metadata& metadata) {
  std::vector<std::string> features;
  const Walk walk{.on_field =
                      [&](json::value& field) {
                        const json::object& keys = MetadataOf(field);
                        if (!AllowsNull(field, "nullable") || keys.contains("delta.invariants")) {
                          features.emplace_back("invariants");
                        }
                        if (keys.contains("delta.generationExpression")) {
                          features.emplace_back("generatedColumns");
                        }
                      },
                  .on_primitive =
                      [&](std::string_view name) {
                        if (name == "timestamp_ntz") features.emplace_back("timestampNtz");
                      }};
  WithFields(metadata, [&](json::array& fields) { walk.Fields(fields); });
  return features;
}

void AddColumn(const Field& column, bool nullable, Metadata& metadata) {
  metadata.schema_json = WithFields(metadata, [&](json::array& fields) {
    RequireFreeName(fields, column.name);
    fields.push_back(FieldJson(column, nullable, column.name));
  });
}

void SetNullable(std::string_view column, bool nullable, Metadata& metadata) {
  EditColumn(column, metadata, [&](json::array& /*fields*/, auto* field) {
    field->as_object()["nullable"] = nullable;
  });
}

void SetComment(std::string_view column, const std::string& comment, Metadata& metadata) {
  EditColumn(column, metadata, [&](json::array& /*fields*/, auto* field) {
    MetadataOf(*field)["comment"] = comment;
  });
}

void RenameColumn(std::string_view column, const std::string& name, Metadata& metadata) {
  EditColumn(column, metadata, [&](json::array& fields, auto* field) {
    RequireFreeName(fields, name);
    field->as_object()["name"] = name;
  });
  for (std::string& partition_column : metadata.partition_columns) {
    if (EqualsIgnoreCase(partition_column, column)) partition_column = name;
  }
}

void DropColumn(std::string_view column, Metadata& metadata) {
  EditColumn(column, metadata, [](json::array& fields, auto* field) { fields.erase(field); });
}

void MapColumns(bool keep_names, Metadata& metadata) {
  int64_t last_id =
      ParseInteger(Lookup(metadata.configuration, kMaxColumnId).value_or("")).value_or(0);
  const Walk survey{.on_field = [&](json::value& field) {
    if (const json::value* id = MetadataOf(field).if_contains(kId)) {
      last_id = std::max(last_id, id->to_number<int64_t>());
    }
  }};
  const Walk assign{.on_field = [&](json::value& field) {
    json::object& keys = MetadataOf(field);
    if (keys.contains(kId) && !keep_names) return;
    keys[kId] = ++last_id;
    keys[kPhysicalName] = keep_names ? TextIn(field.as_object(), "name") : "col-" + NewUuid();
  }};
  metadata.schema_json = WithFields(metadata, [&](json::array& fields) {
    survey.Fields(fields);
    assign.Fields(fields);
  });
  metadata.configuration[std::string(kMaxColumnId)] = std::to_string(last_id);
}

}  // namespace skep::delta
