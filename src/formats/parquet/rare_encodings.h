#pragma once

#include "formats/parquet/bytes.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/page_reader.h"

namespace skep::parquet_format {

// The values of a page in one of the DELTA encodings or in BYTE_STREAM_SPLIT, decoded by libparquet
// and laid out as PLAIN. Refuses any other encoding.
SharedBytes TranscodeToPlain(const DataPage& page, const parquet::ColumnDescriptor& column);

}  // namespace skep::parquet_format
