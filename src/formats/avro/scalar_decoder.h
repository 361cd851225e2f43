#pragma once

#include "formats/avro/decoder.h"

namespace skep::avro_format {

// For a reader's node that is neither nested nor a union. Null if the writer's does not resolve.
Decoder ScalarDecoder(const Node& writer, const Node& reader, const DecoderContext& context);

}  // namespace skep::avro_format
