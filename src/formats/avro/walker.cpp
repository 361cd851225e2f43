#include "formats/avro/walker.h"

namespace skep::avro_format {

[[gnu::always_inline]] inline void Walker::Skip(const Node& node, Input& input) {
  const Node& value =
      node.kind == Kind::kUnion ? *node.children[input.Index(node.children.size())] : node;
  switch (value.kind) {
    case Kind::kNull:
      break;
    case Kind::kBoolean:
      input.Take(1);
      break;
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum:
      input.Long();
      break;
    case Kind::kFloat:
      input.Take(sizeof(float));
      break;
    case Kind::kDouble:
      input.Take(sizeof(double));
      break;
    case Kind::kBytes:
    case Kind::kString:
      input.Bytes();
      break;
    case Kind::kFixed:
      input.Take(value.fixed_size);
      break;
    default:
      input = SkipNested(value, input);
  }
}

Input Walker::SkipNested(const Node& node, Input input) {
  if (node.takes_no_bytes) return input;
  if (node.kind == Kind::kRecord) {
    for (const Node* field : node.children) Skip(*field, input);
    return input;
  }
  const Node& item = *node.children[0];
  while (uint64_t count = input.ItemCount()) {
    if (node.kind == Kind::kArray && item.takes_no_bytes) {
      if (count > empty_values_left_ / item.node_count) {
        throw Error(ErrorCode::kLimitExceeded, "Avro arrays hold more than {} empty values",
                    kMaxEmptyValues);
      }
      empty_values_left_ -= count * item.node_count;
      continue;
    }
    for (; count > 0; --count) {
      if (node.kind == Kind::kMap) input.Bytes();
      Skip(item, input);
    }
  }
  return input;
}

Cell Walker::Take(const Node& node, Input& input) {
  const char* start = input.next();
  Skip(node, input);
  return {start, input.next()};
}

void Walker::TakeRecords(const Node& record, size_t count, std::span<Cell* const> cells,
                         Input& input) {
  const std::span fields(record.children);
  Input local = input;
  for (size_t row = 0; row < count; ++row) {
    for (size_t field = 0; field < fields.size(); ++field) {
      const char* start = local.next();
      Skip(*fields[field], local);
      if (cells[field] != nullptr) cells[field][row] = {start, local.next()};
    }
  }
  input = local;
}

}  // namespace skep::avro_format
