#include "tables/delta/actions.h"

#include <simdjson.h>

#include "common/error.h"
#include "fs/file_system.h"
#include "tables/hive/partition_name.h"

namespace skep::delta {
namespace {

using Json = simdjson::ondemand::value;

// Some writers spell out absent fields as nulls.
template <typename Visit>
void ForEachPresent(simdjson::ondemand::object object, const Visit& visit) {
  for (simdjson::ondemand::field field : object) {
    const std::string_view key = field.escaped_key();
    if (Json value = field.value(); !value.is_null()) visit(key, value);
  }
}

std::string Text(Json json) { return std::string(json.get_string().value()); }

std::vector<std::string> Texts(Json json) {
  std::vector<std::string> texts;
  for (Json element : json.get_array()) texts.push_back(Text(element));
  return texts;
}

std::vector<std::pair<std::string, std::string>> TextEntries(Json json) {
  std::vector<std::pair<std::string, std::string>> entries;
  for (simdjson::ondemand::field field : json.get_object()) {
    std::string key(field.unescaped_key(false).value());
    Json value = field.value();
    entries.emplace_back(std::move(key), value.is_null() ? "" : Text(value));
  }
  return entries;
}

// This and the metadata also come from checkpoints, by way of structs, whose names have no case.
Protocol ParseProtocol(Json json) {
  Protocol protocol;
  ForEachPresent(json, [&](std::string_view key, Json value) {
    if (EqualsIgnoreCase(key, "minReaderVersion")) protocol.reader_version = value;
    if (EqualsIgnoreCase(key, "readerFeatures")) protocol.reader_features = Texts(value);
    if (EqualsIgnoreCase(key, "writerFeatures")) protocol.writer_features = Texts(value);
  });
  return protocol;
}

Metadata ParseMetadata(Json json) {
  Metadata metadata;
  ForEachPresent(json, [&](std::string_view key, Json value) {
    if (EqualsIgnoreCase(key, "schemaString")) {
      metadata.schema_json = Text(value);
    } else if (EqualsIgnoreCase(key, "partitionColumns")) {
      metadata.partition_columns = Texts(value);
    } else if (key == "configuration") {
      for (auto& entry : TextEntries(value)) metadata.configuration.insert(std::move(entry));
    } else if (key == "format") {
      ForEachPresent(value, [&](std::string_view format_key, Json format_value) {
        if (format_key == "provider") metadata.provider = Text(format_value);
      });
    }
  });
  return metadata;
}

DeletionVector ParseDeletionVector(Json json) {
  DeletionVector vector;
  ForEachPresent(json, [&](std::string_view key, Json value) {
    if (key == "storageType") vector.storage_type = Text(value);
    if (key == "pathOrInlineDv") vector.path_or_data = Text(value);
    if (key == "offset") vector.offset = value.get_int64().value();
    if (key == "sizeInBytes") vector.size = value;
    if (key == "cardinality") vector.cardinality = value;
  });
  return vector;
}

FileAction ParseFile(Json json, bool whole) {
  FileAction file;
  ForEachPresent(json, [&](std::string_view key, Json value) {
    if (key == "path") file.uri = Text(value);
    if (key == "deletionVector") file.deletion_vector = ParseDeletionVector(value);
    if (!whole) return;
    if (key == "size") file.size = value;
    if (key == "modificationTime") file.modified_millis = value;
    if (key == "partitionValues") file.partition = TextEntries(value);
    if (key == "stats") file.statistics_json = Text(value);
  });
  return file;
}

void ParseAction(std::string_view kind, Json json, Actions& actions) {
  if (kind == "add") {
    actions.added.push_back(ParseFile(json, true));
  } else if (kind == "remove") {
    actions.removed.push_back(ParseFile(json, false));
  } else if (kind == "sidecar") {
    actions.sidecar_uris.push_back(ParseFile(json, false).uri);
  } else if (kind == "metaData") {
    actions.repeats_protocol_or_metadata |= actions.metadata.has_value();
    actions.metadata = ParseMetadata(json);
  } else if (kind == "protocol") {
    actions.repeats_protocol_or_metadata |= actions.protocol.has_value();
    actions.protocol = ParseProtocol(json);
  } else if (kind == "commitInfo" && json.type() == simdjson::ondemand::json_type::object) {
    ForEachPresent(json, [&](std::string_view key, Json value) {
      if (key == "inCommitTimestamp") actions.in_commit_millis = value.get_int64().value();
    });
  }
}

}  // namespace

void ParseActions(std::string lines, Actions& actions) {
  const size_t size = lines.size();
  lines.resize(size + simdjson::SIMDJSON_PADDING);
  thread_local simdjson::ondemand::parser parser;
  size_t number = 0;
  for (const std::string_view line : SplitAt({lines.data(), size}, '\n')) {
    ++number;
    if (Trim(line).empty()) continue;
    try {
      simdjson::ondemand::document document =
          parser.iterate(line, line.size() + simdjson::SIMDJSON_PADDING);
      ForEachPresent(document.get_object(),
                     [&](std::string_view kind, Json json) { ParseAction(kind, json, actions); });
      if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    } catch (const simdjson::simdjson_error& error) {
      throw Error(ErrorCode::kCorruptFile, "Line {} is not a valid Delta action ({})", number,
                  error.what());
    }
  }
}

Actions ReadActions(std::string_view path) {
  std::string lines = ReadWholeFile(path);
  Actions actions;
  try {
    ParseActions(std::move(lines), actions);
  } catch (Error& error) {
    error.In(fmt::format("file {}", path));
    throw;
  }
  return actions;
}

std::string ResolveUri(std::string_view directory, std::string_view uri) {
  if (uri.empty()) throw Error(ErrorCode::kCorruptFile, "A file in the Delta log has no path");
  const std::string path =
      uri.find('%') == std::string_view::npos ? std::string(uri) : UnescapePathName(uri);
  // A colon that ends the first name starts a scheme, unless the name is a partition's.
  const size_t mark = uri.find_first_of("/=");
  if (mark != std::string_view::npos && uri[mark] == '/' && (mark == 0 || uri[mark - 1] == ':')) {
    return NormalizePath(path);
  }
  const bool normal = !path.starts_with('.') && path.find("/.") == std::string::npos &&
                      path.find("//") == std::string::npos;
  return normal ? JoinPath(directory, path) : NormalizePath(JoinPath(directory, path));
}

std::string ReplayKey(std::string path, const std::optional<DeletionVector>& deletion_vector) {
  if (!deletion_vector) return path;
  return fmt::format("{}{}{}{}@{}", path, '\0', deletion_vector->storage_type,
                     deletion_vector->path_or_data, deletion_vector->offset.value_or(0));
}

}  // namespace skep::delta
