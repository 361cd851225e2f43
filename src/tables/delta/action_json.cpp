#include "tables/delta/action_json.h"

#include <boost/json.hpp>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "tables/delta/log_values.h"
#include "tables/delta/table_features.h"

namespace skep::delta {
namespace {

namespace json = boost::json;

json::array ToJson(const std::vector<std::string>& texts) {
  json::array array;
  for (const std::string& text : texts) array.emplace_back(text);
  return array;
}

json::object ToJson(const Properties& properties) {
  json::object object;
  for (const auto& [key, value] : properties) object[key] = value;
  return object;
}

json::object ToJson(const TextEntries& entries) {
  json::object object;
  for (const auto& [key, text] : entries) {
    if (json::value& value = object[key]; !text.empty()) value = text;
  }
  return object;
}

template <typename T>
void SetIfKnown(json::object& object, std::string_view key, const std::optional<T>& value) {
  if (!value) return;
  if constexpr (std::is_same_v<T, Properties>) {
    object[key] = ToJson(*value);
  } else {
    object[key] = *value;
  }
}

json::object ToJson(const CommitInfo& info, int64_t millis) {
  json::object object;
  SetIfKnown(object, "inCommitTimestamp", info.in_commit_millis);
  object["timestamp"] = millis;
  SetIfKnown(object, "operation", info.operation);
  SetIfKnown(object, "operationParameters", info.parameters);
  SetIfKnown(object, "readVersion", info.read_version);
  SetIfKnown(object, "isolationLevel", info.isolation_level);
  SetIfKnown(object, "isBlindAppend", info.is_blind_append);
  SetIfKnown(object, "operationMetrics", info.metrics);
  SetIfKnown(object, "userMetadata", info.user_metadata);
  SetIfKnown(object, "engineInfo", info.engine);
  object["txnId"] = NewUuid();
  return object;
}

json::object ToJson(const Protocol& protocol) {
  json::object object;
  object["minReaderVersion"] = protocol.reader_version;
  object["minWriterVersion"] = protocol.writer_version;
  if (protocol.reader_version == kReaderFeaturesVersion) {
    object["readerFeatures"] = ToJson(protocol.reader_features);
  }
  if (protocol.writer_version == kWriterFeaturesVersion) {
    object["writerFeatures"] = ToJson(protocol.writer_features);
  }
  return object;
}

json::object ToJson(const Metadata& metadata) {
  json::object format;
  format["provider"] = metadata.provider;
  format["options"] = ToJson(metadata.format_options);
  json::object object;
  object["id"] = metadata.id;
  SetIfKnown(object, "name", metadata.name);
  SetIfKnown(object, "description", metadata.description);
  object["format"] = std::move(format);
  object["schemaString"] = metadata.schema_json;
  object["partitionColumns"] = ToJson(metadata.partition_columns);
  object["configuration"] = ToJson(metadata.configuration);
  SetIfKnown(object, "createdTime", metadata.created_millis);
  return object;
}

json::object ToJson(const Txn& txn) {
  json::object object;
  object["appId"] = txn.application;
  object["version"] = txn.version;
  SetIfKnown(object, "lastUpdated", txn.updated_millis);
  return object;
}

json::object ToJson(const DeletionVector& vector) {
  json::object object;
  object["storageType"] = vector.storage_type;
  object["pathOrInlineDv"] = vector.path_or_data;
  SetIfKnown(object, "offset", vector.offset);
  object["sizeInBytes"] = vector.size;
  object["cardinality"] = vector.cardinality;
  return object;
}

json::object ToJson(const FileAction& file) {
  json::object object;
  object["path"] = file.uri;
  object["partitionValues"] = ToJson(file.partition);
  object["size"] = file.size;
  object["dataChange"] = file.data_change;
  if (!file.statistics_json.empty()) object["stats"] = file.statistics_json;
  if (!file.tags.empty()) object["tags"] = ToJson(file.tags);
  if (file.deletion_vector) object["deletionVector"] = ToJson(*file.deletion_vector);
  return object;
}

}  // namespace

std::string CommitJson(const CommitInfo& info, int64_t millis, const Actions& actions) {
  std::string lines;
  const auto append = [&](std::string_view kind, const json::object& action) {
    lines.append("{\"").append(kind).append("\":").append(json::serialize(action)).append("}\n");
  };
  append("commitInfo", ToJson(info, millis));
  if (actions.metadata) append("metaData", ToJson(*actions.metadata));
  if (actions.protocol) append("protocol", ToJson(*actions.protocol));
  for (const Txn& txn : actions.txns) append("txn", ToJson(txn));
  for (const FileAction& file : actions.removed) {
    json::object action = ToJson(file);
    action["deletionTimestamp"] = millis;
    action["extendedFileMetadata"] = true;
    append("remove", action);
  }
  for (const FileAction& file : actions.added) {
    json::object action = ToJson(file);
    action["modificationTime"] = file.modified_millis;
    append("add", action);
  }
  for (const FileAction& file : actions.change_files) append("cdc", ToJson(file));
  RequireUtf8(lines, "its log");
  return lines;
}

std::string ListJson(const std::vector<std::string>& texts) {
  return json::serialize(ToJson(texts));
}

std::string PropertiesJson(const Properties& properties) {
  return json::serialize(ToJson(properties));
}

std::string NewUuid() { return boost::uuids::to_string(boost::uuids::random_generator()()); }

}  // namespace skep::delta
