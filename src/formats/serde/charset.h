#pragma once

#include <memory>
#include <string_view>

#include "formats/serde/serde.h"

// The `serialization.encoding` property. Each function returns its argument as it is for UTF-8.
namespace skep {

// Converts records to UTF-8 before the decoder sees them.
std::unique_ptr<RowDecoder> FromCharset(const Properties& properties,
                                        std::unique_ptr<RowDecoder> decoder);

// Converts the encoder's records. A character that the charset lacks is an error.
std::unique_ptr<RowEncoder> ToCharset(const Properties& properties,
                                      std::unique_ptr<RowEncoder> encoder);

}  // namespace skep
