#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/strings.h"

// The actions of a Delta log that a reader needs, with the fields that it needs.
namespace skep::delta {

struct Protocol {
  int64_t reader_version = 0;
  std::vector<std::string> reader_features;
  std::vector<std::string> writer_features;
};

struct Metadata {
  std::string provider = "parquet";
  std::string schema_json;
  std::vector<std::string> partition_columns;
  Properties configuration;
};

struct DeletionVector {
  std::string storage_type;
  std::string path_or_data;
  std::optional<int64_t> offset;
  int64_t size = 0;
  int64_t cardinality = 0;
};

// Partition columns' physical names and their values, in which empty text stands for NULL.
using PartitionTexts = std::vector<std::pair<std::string, std::string>>;

// An `add` or a `remove`.
struct FileAction {
  std::string uri;
  int64_t size = 0;
  int64_t modified_millis = 0;
  PartitionTexts partition;
  std::string statistics_json;
  std::optional<DeletionVector> deletion_vector;
};

// The contents of one file of the log.
struct Actions {
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::vector<FileAction> added;
  std::vector<FileAction> removed;
  std::vector<std::string> sidecar_uris;
  std::optional<int64_t> in_commit_millis;
  bool repeats_protocol_or_metadata = false;
};

// Adds the actions of newline-delimited JSON to `actions`. Throws kCorruptFile, naming the line.
void ParseActions(std::string lines, Actions& actions);

// The same for a whole file, which errors name.
Actions ReadActions(std::string_view path);

// The path that a URI in the log stands for. A relative one is taken from `directory`.
std::string ResolveUri(std::string_view directory, std::string_view uri);

// What identifies a logical file when the log is replayed: its path and its deletion vector.
std::string ReplayKey(std::string path, const std::optional<DeletionVector>& deletion_vector);

}  // namespace skep::delta
