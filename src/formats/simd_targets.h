#pragma once

// Goes before Highway's headers. One target for each generation of processors keeps the build
// short, and each of them has vectors of at least 16 bytes.
#define HWY_DISABLED_TARGETS                                                                 \
  (HWY_SCALAR | HWY_EMU128 | HWY_SSE2 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | \
   HWY_AVX10_2 | HWY_ALL_SVE)
