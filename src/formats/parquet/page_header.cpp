#include "formats/parquet/page_header.h"

#include <limits>

#include "formats/parquet/bytes.h"

namespace skep::parquet_format {
namespace {

enum class WireType : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid,
};

// Thrift's compact protocol. Past the end of its bytes it reads zeros, which end every struct.
class CompactReader {
 public:
  explicit CompactReader(std::string_view bytes) : rest_(bytes) {}

  bool ran_out() const { return ran_out_; }
  size_t bytes_left() const { return rest_.size(); }

  // Calls read(field id, type), which returns false to have the field skipped.
  template <typename ReadField>
  void Struct(ReadField read, int depth = 0) {
    uint64_t id = 0;
    while (const uint8_t byte = Byte()) {
      id = byte >> 4 != 0 ? id + (byte >> 4) : static_cast<uint64_t>(Integer());
      const auto type = static_cast<WireType>(byte & 0xF);
      if (!read(id, type) && type != WireType::kTrue && type != WireType::kFalse) Skip(type, depth);
    }
  }

  int64_t Integer() {
    const uint64_t zigzag = Varint();
    return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  }

  // Stores an i32 that cannot be negative. Returns false if the field is of another type.
  template <typename T>
  bool Count(WireType type, T& out) {
    if (type != WireType::kI32) return false;
    const int64_t value = Integer();
    if (value < 0 || value > std::numeric_limits<int32_t>::max()) Fail();
    out = static_cast<T>(value);
    return true;
  }

  [[noreturn]] static void Fail() { ThrowCorrupt("a page header cannot be parsed"); }

 private:
  static constexpr int kMaxDepth = 16;

  uint8_t Byte() {
    const auto byte = static_cast<uint8_t>(rest_.empty() ? 0 : rest_.front());
    SkipBytes(1);
    return byte;
  }

  uint64_t Varint() {
    const std::optional<uint64_t> value = TakeVarint(rest_);
    ran_out_ |= !value;
    return value.value_or(0);
  }

  void SkipBytes(uint64_t count) {
    ran_out_ |= count > rest_.size();
    rest_.remove_prefix(std::min<uint64_t>(count, rest_.size()));
  }

  void Skip(WireType type, int depth) {
    if (++depth > kMaxDepth) Fail();
    switch (type) {
      case WireType::kTrue:
      case WireType::kFalse:
      case WireType::kByte:
        SkipBytes(1);
        break;
      case WireType::kI16:
      case WireType::kI32:
      case WireType::kI64:
        Varint();
        break;
      case WireType::kDouble:
        SkipBytes(8);
        break;
      case WireType::kUuid:
        SkipBytes(16);
        break;
      case WireType::kBinary:
        SkipBytes(Varint());
        break;
      case WireType::kList:
      case WireType::kSet: {
        const uint8_t byte = Byte();
        for (uint64_t left = byte >> 4 == 15 ? Varint() : byte >> 4; left > 0 && !ran_out_;
             --left) {
          Skip(static_cast<WireType>(byte & 0xF), depth);
        }
        break;
      }
      case WireType::kMap: {
        uint64_t left = Varint();
        for (const uint8_t types = left > 0 ? Byte() : 0; left > 0 && !ran_out_; --left) {
          Skip(static_cast<WireType>(types >> 4), depth);
          Skip(static_cast<WireType>(types & 0xF), depth);
        }
        break;
      }
      case WireType::kStruct:
        Struct(SkipField, depth);
        break;
      default:
        Fail();
    }
  }

  static bool SkipField(uint64_t /*id*/, WireType /*type*/) { return false; }

  std::string_view rest_;
  bool ran_out_ = false;
};

// A dictionary page's header starts as a data page's does.
void ReadDataHeader(CompactReader& reader, PageHeader& header) {
  reader.Struct([&](uint64_t id, WireType type) {
    return (id == 1 && reader.Count(type, header.values)) ||
           (id == 2 && reader.Count(type, header.encoding)) ||
           (id == 3 && reader.Count(type, header.definition_encoding)) ||
           (id == 4 && reader.Count(type, header.repetition_encoding));
  });
}

void ReadDataHeaderV2(CompactReader& reader, PageHeader& header) {
  reader.Struct([&](uint64_t id, WireType type) {
    if (id == 7) header.is_compressed = type != WireType::kFalse;
    return (id == 1 && reader.Count(type, header.values)) ||
           (id == 4 && reader.Count(type, header.encoding)) ||
           (id == 5 && reader.Count(type, header.definition_bytes)) ||
           (id == 6 && reader.Count(type, header.repetition_bytes));
  });
}

}  // namespace

std::optional<PageHeader> ParsePageHeader(std::string_view bytes) {
  CompactReader reader(bytes);
  PageHeader header;
  int required_fields = 0;
  reader.Struct([&](uint64_t id, WireType type) {
    if (id >= 1 && id <= 3) ++required_fields;
    if (id == 4 && type == WireType::kI32) {
      header.checksum = static_cast<uint32_t>(reader.Integer());
    } else if ((id == 5 || id == 7) && type == WireType::kStruct) {
      ReadDataHeader(reader, header);
    } else if (id == 8 && type == WireType::kStruct) {
      ReadDataHeaderV2(reader, header);
    } else {
      return (id == 1 && reader.Count(type, header.kind)) ||
             (id == 2 && reader.Count(type, header.uncompressed_bytes)) ||
             (id == 3 && reader.Count(type, header.stored_bytes));
    }
    return true;
  });
  if (reader.ran_out()) return std::nullopt;
  if (required_fields != 3) CompactReader::Fail();
  header.header_bytes = bytes.size() - reader.bytes_left();
  return header;
}

}  // namespace skep::parquet_format
