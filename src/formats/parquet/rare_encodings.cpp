#include "formats/parquet/rare_encodings.h"

#include <arrow/memory_pool.h>
#include <parquet/encoding.h>
#include <parquet/schema.h>

#include <array>

#include "formats/parquet/library.h"

namespace skep::parquet_format {
namespace {

// A few bytes of these encodings can claim any amount of memory.
constexpr size_t kMaxDecodedBytes = size_t{1} << 30;

class PlainBuilder {
 public:
  void Append(const void* bytes, size_t size) {
    if (size == 0) return;
    if (size > kMaxDecodedBytes - size_) {
      throw Error(ErrorCode::kLimitExceeded, "A Parquet page holds more than {} bytes of values",
                  kMaxDecodedBytes);
    }
    std::memcpy(bytes_.Reserve(size_ + size, size_) + size_, bytes, size);
    size_ += size;
  }
  SharedBytes Finish() const { return {{bytes_.data(), size_}, bytes_.owner()}; }

 private:
  Scratch<char> bytes_;
  size_t size_ = 0;
};

template <typename Physical>
SharedBytes Transcode(parquet::Decoder& untyped, const DataPage& page, int fixed_length) {
  using Stored = Physical::c_type;
  auto& decoder = dynamic_cast<parquet::TypedDecoder<Physical>&>(untyped);
  std::array<Stored, 1024> values;
  PlainBuilder plain;
  // NULLs have levels but no values, so the decoder may run out first.
  for (size_t left = page.levels; left > 0;) {
    const auto count = static_cast<size_t>(
        decoder.Decode(values.data(), static_cast<int>(std::min(left, values.size()))));
    if (count == 0) break;
    left -= count;
    if constexpr (std::is_arithmetic_v<Stored>) {
      plain.Append(values.data(), count * sizeof(Stored));
    } else {
      for (const Stored& value : std::span(values).first(count)) {
        if constexpr (std::is_same_v<Stored, parquet::ByteArray>) {
          plain.Append(&value.len, sizeof(value.len));
          plain.Append(value.ptr, value.len);
        } else {
          plain.Append(value.ptr, fixed_length);
        }
      }
    }
  }
  return plain.Finish();
}

}  // namespace

SharedBytes TranscodeToPlain(const DataPage& page, const parquet::ColumnDescriptor& column) {
  if (page.encoding < Encoding::kDeltaBinaryPacked || page.encoding > Encoding::kByteStreamSplit) {
    throw Error(ErrorCode::kUnsupported, "Parquet encoding {} is not supported for column {}",
                static_cast<uint32_t>(page.encoding), column.name());
  }
  const std::string_view bytes = page.values.view;
  if (bytes.empty()) return {};
  return ReadWithLibrary("a page", [&] {
    arrow::CappedMemoryPool memory(arrow::system_memory_pool(), kMaxDecodedBytes);
    const auto decoder =
        parquet::MakeDecoder(column.physical_type(),
                             static_cast<parquet::Encoding::type>(page.encoding), &column, &memory);
    decoder->SetData(static_cast<int>(page.levels), reinterpret_cast<const uint8_t*>(bytes.data()),
                     static_cast<int>(bytes.size()));
    switch (column.physical_type()) {
      case parquet::Type::INT32:
        return Transcode<parquet::Int32Type>(*decoder, page, 0);
      case parquet::Type::INT64:
        return Transcode<parquet::Int64Type>(*decoder, page, 0);
      case parquet::Type::FLOAT:
        return Transcode<parquet::FloatType>(*decoder, page, 0);
      case parquet::Type::DOUBLE:
        return Transcode<parquet::DoubleType>(*decoder, page, 0);
      case parquet::Type::BYTE_ARRAY:
        return Transcode<parquet::ByteArrayType>(*decoder, page, 0);
      case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        return Transcode<parquet::FLBAType>(*decoder, page, column.type_length());
      default:
        ThrowCorrupt("a page's encoding does not suit its type");
    }
  });
}

}  // namespace skep::parquet_format
