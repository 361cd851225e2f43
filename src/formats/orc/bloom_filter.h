#pragma once

#include <cstdint>
#include <vector>

#include "filter/predicate.h"
#include "formats/orc/stripe.h"

namespace skep::orc_format {

// Clears the entry in `wanted` of each row group whose bloom filter rules out every value that the
// predicate allows. Does nothing where the column has no filter that can be trusted.
void ApplyBloomFilters(const Stripe& stripe, uint32_t column, const Predicate& predicate,
                       std::vector<bool>& wanted);

}  // namespace skep::orc_format
