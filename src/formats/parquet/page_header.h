#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace skep::parquet_format {

// These have the numbers of the file format, and a file may hold others.
enum class PageKind : uint32_t { kData = 0, kDictionary = 2, kDataV2 = 3 };

enum class Encoding : uint32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDeltaBinaryPacked = 5,
  kDeltaLengthByteArray = 6,
  kDeltaByteArray = 7,
  kRleDictionary = 8,
  kByteStreamSplit = 9,
};

// Every size and count is below 2^31.
struct PageHeader {
  size_t header_bytes = 0;
  PageKind kind = PageKind::kData;
  uint32_t stored_bytes = 0;
  uint32_t uncompressed_bytes = 0;
  std::optional<uint32_t> checksum;
  uint32_t values = 0;  // with NULLs
  Encoding encoding = Encoding::kPlain;
  // In version 1 only.
  Encoding definition_encoding = Encoding::kRle;
  Encoding repetition_encoding = Encoding::kRle;
  // In version 2 only, where levels come first and are never compressed.
  uint32_t definition_bytes = 0;
  uint32_t repetition_bytes = 0;
  bool is_compressed = true;
};

// Nullopt if the header runs past the end of `bytes`.
std::optional<PageHeader> ParsePageHeader(std::string_view bytes);

}  // namespace skep::parquet_format
