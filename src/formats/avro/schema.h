#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/type.h"

namespace skep::avro_format {

// The numbers are in Avro's order of promotion.
enum class Kind : uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kArray,
  kMap,
  kRecord,
  kUnion,
};

std::string_view NameOf(Kind kind);

struct RecordField {
  std::string name;
  std::vector<std::string> aliases;
  // In the binary encoding, followed by kBufferPadding bytes.
  std::optional<std::string> padded_default;
};

// One type of a schema.
struct Node {
  Kind kind = Kind::kNull;
  bool takes_no_bytes = false;
  size_t fixed_size = 0;
  // An array's items, a map's values, a record's fields or a union's branches.
  std::vector<const Node*> children;

  // A union's null branch is no member of its type, and a union of null and one other is that
  // other.
  Type type;
  std::string full_name;
  std::vector<RecordField> fields;
  std::vector<std::string> symbols;
  std::optional<std::string> default_symbol;

  // From the logical type, even where `type` ignores it.
  std::optional<int64_t> decimal_scale;
  int64_t nanos_per_unit = 0;  // of a timestamp
  bool is_local = false;       // a timestamp that is no instant

  // With each use of a named type counted anew.
  size_t node_count = 1;
  size_t depth = 1;

  // A union's branches, or else the node itself.
  std::vector<const Node*> Branches() const;
  // The same without null.
  std::vector<const Node*> Members() const;
};

// Hive knows fewer logical types than files hold: to it, timestamp-micros is a BIGINT and a decimal
// of fixed size is BINARY (SchemaToTypeInfo).
enum class LogicalTypes : uint8_t { kHive, kAll };

// The schema of a record. As in Hive, it cannot be recursive.
class RecordSchema {
 public:
  // Throws kInvalidValue for text that is not such a schema.
  RecordSchema(std::string json, LogicalTypes logical_types);
  RecordSchema(const RecordSchema&) = delete;
  RecordSchema& operator=(const RecordSchema&) = delete;

  const std::string& json() const { return json_; }
  const Node& root() const { return *root_; }
  const Schema& columns() const { return columns_; }

 private:
  std::string json_;
  std::deque<Node> nodes_;
  const Node* root_;
  Schema columns_;
};

}  // namespace skep::avro_format
