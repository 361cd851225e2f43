#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/parquet/leaf_type.h"
#include "formats/parquet/time_rules.h"
#include "types/type.h"

namespace parquet {
class SchemaDescriptor;
}

namespace skep::parquet_format {

// Where a part of a column stands among Dremel's repetition and definition levels.
struct Nesting {
  uint8_t repetition = 0;  // how many lists it is in
  uint8_t slot = 0;        // from this definition level on it has a row in its vector
  uint8_t defined = 0;     // and from this one on that row is not NULL

  // Whether a pair of levels of any leaf below starts a row of its vector.
  bool StartsRow(uint8_t repetition_level, uint8_t definition_level) const {
    return (static_cast<int>(repetition_level <= repetition) &
            static_cast<int>(definition_level >= slot)) != 0;  // with no branch
  }

  // Inside a list that stands here.
  Nesting OfElements() const {
    const auto level = static_cast<uint8_t>(defined + 1);
    return {static_cast<uint8_t>(repetition + 1), level, level};
  }
};

// A column or a part of one, in the shape of its vector, however the file spells that shape.
struct SchemaNode {
  enum class Kind : uint8_t {
    kLeaf,
    kStruct,
    kList,     // one child; a map's is the struct of its key and value
    kVariant,  // one child, the struct that stores it
    kUnsupported,
  };

  Kind kind = Kind::kUnsupported;
  Field field;
  Nesting nesting;
  std::vector<SchemaNode> children;
  int column = 0;  // a leaf's number in the file
  LeafType leaf;
  std::string unsupported_type;
};

// The file's columns. The declared ones only settle what the file leaves open.
std::vector<SchemaNode> ConvertSchema(const parquet::SchemaDescriptor& schema,
                                      std::span<const Field> declared, bool match_by_position,
                                      const TimeRules& time_rules);

}  // namespace skep::parquet_format
