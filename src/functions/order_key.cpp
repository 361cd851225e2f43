#include "functions/order_key.h"

#include <bit>
#include <cmath>
#include <set>

#include "functions/declare.h"
#include "vector/per_row.h"

namespace skep {
namespace {

// In ascending order: a shorter list or string comes before any that continues it.
constexpr char kEnd = 0;
constexpr char kNull = 1;
constexpr char kPresent = 2;

void AppendBigEndian(uint64_t bits, std::string& key) {
  for (int shift = 56; shift >= 0; shift -= 8) key += static_cast<char>(bits >> shift);
}

void AppendKey(const Value& value, const Type& type, std::string& key) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  key += value.IsNull() ? kNull : kPresent;
  if (value.IsNull()) return;
  if (type.Is(kUnion)) {
    const int64_t tag = value.items()[0].integer();
    key += static_cast<char>(tag);
    AppendKey(value.items()[1], type.child(tag), key);
  } else if (type.Is(kMap)) {
    // The order of a map's entries does not count.
    std::set<std::string> entries;
    for (const Value& entry : value.items()) {
      std::string bytes;
      AppendKey(entry.items()[0], type.child(0), bytes);
      AppendKey(entry.items()[1], type.child(1), bytes);
      entries.insert(std::move(bytes));
    }
    for (const std::string& entry : entries) key += entry;
    key += kEnd;
  } else if (type.IsNested()) {
    for (size_t i = 0; i < value.items().size(); ++i) {
      AppendKey(value.items()[i], type.child(type.Is(kStruct) ? i : 0), key);
    }
    key += kEnd;
  } else if (type.Is(kBoolean)) {
    key += static_cast<char>(value.boolean());
  } else if (type.IsFloating()) {
    const auto bits = std::bit_cast<uint64_t>(value.real() + 0.0);  // -0.0 is 0.0
    const uint64_t ordered = (bits & kSign) != 0 ? ~bits : bits | kSign;
    AppendBigEndian(std::isnan(value.real()) ? UINT64_MAX : ordered, key);
  } else if (type.IsInteger() || type.Is(kDate) || type.Is(kYearMonthInterval)) {
    AppendBigEndian(static_cast<uint64_t>(value.integer()) ^ kSign, key);
  } else if (type.IsText() || type.Is(kBinary) || type.Is(kVariant)) {
    for (const char byte : value.bytes()) {
      if (static_cast<unsigned char>(byte) <= kNull) key += kNull;
      key += byte;
    }
    key += kEnd;
  } else {
    AppendBigEndian(static_cast<uint64_t>(value.wide() >> 64) ^ kSign, key);
    AppendBigEndian(static_cast<uint64_t>(value.wide()), key);
  }
}

Value KeyOf(const Value& value, const Type& type) {
  if (value.IsNull()) return {};
  std::string key;
  AppendKey(value, type, key);
  return Value::Bytes(std::move(key));
}

}  // namespace

Binding BindOrderKey(const Type& type) {
  return Strict({}, kBinary, PerValueRow({type}, kBinary, [type](std::span<const Value> row) {
                  return KeyOf(row[0], type);
                }));
}

Binding BindNestedExtreme(Accumulator accumulator, const Type& type) {
  const Type keyed = Type::Struct({{"key", kBinary}, {"value", type}});
  const KernelPtr add_key = PerValueRow({type}, keyed, [type](std::span<const Value> row) {
    return row[0].IsNull() ? Value() : Value::Items({KeyOf(row[0], type), row[0]});
  });
  return {.result = type,
          .kernel = PerValueRow({keyed}, type,
                                [](std::span<const Value> row) {
                                  return row[0].IsNull() ? Value() : row[0].items()[1];
                                }),
          .parts = {{accumulator, {{.kernel = add_key, .type = keyed}}, keyed}}};
}

}  // namespace skep
