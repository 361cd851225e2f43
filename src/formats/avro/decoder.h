#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "formats/avro/time_rules.h"
#include "formats/avro/walker.h"

// Turns values of the writer's schema into vectors of the reader's, a column at a time, by Avro's
// rules of schema resolution. Types that do not resolve are an error only once a value is met.
namespace skep::avro_format {

// Fills a flat vector that has room for the cells, and sets its size. It may change the cells.
using Decoder = std::function<void(std::span<Cell> cells, Vector& out)>;

// What the decoders of one batch reader share. It outlives them, as do both schemas.
struct DecoderContext {
  const TimeRules& time_rules;
  // Holds the batch's cells and both schemas, for the strings that point into them.
  std::shared_ptr<const void> memory;
};

// How one field of the reader's record gets its values.
struct FieldDecoder {
  // Among the writer's fields. Without one, every cell must be `default_value`.
  std::optional<size_t> source;
  Cell default_value;
  Decoder decode;
};

// `wanted` is as ColumnRequest::type.
FieldDecoder ResolveField(const Node& writer, const Node& reader, size_t field, const Type& wanted,
                          const DecoderContext& context);

}  // namespace skep::avro_format
