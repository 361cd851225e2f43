#pragma once

#include <arrow/memory_pool.h>
#include <parquet/exception.h>
#include <parquet/properties.h>

#include <algorithm>
#include <limits>
#include <string_view>

#include "common/error.h"
#include "common/strings.h"
#include "formats/parquet/bytes.h"

// What every use of libparquet for reading shares.
namespace skep::parquet_format {

// Runs `call`, and reports libparquet's complaints as a fault in that `part` of the file.
template <typename Call>
auto ReadWithLibrary(std::string_view part, Call call) {
  try {
    return call();
  } catch (const parquet::ParquetException& error) {
    ThrowCorrupt(fmt::format("{} cannot be read ({})", part, Trim(error.what())));
  }
}

// For parsing `size` bytes of Thrift, in which no string or list can be longer than that.
inline parquet::ReaderProperties PropertiesForParsing(size_t size) {
  const auto limit =
      static_cast<int32_t>(std::clamp<size_t>(size, 1, std::numeric_limits<int32_t>::max()));
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.set_thrift_string_size_limit(limit);
  properties.set_thrift_container_size_limit(
      std::min(limit, properties.thrift_container_size_limit()));
  return properties;
}

}  // namespace skep::parquet_format
