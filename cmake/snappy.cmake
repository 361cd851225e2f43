# Snappy, compiled from the copy in DuckDB's source. conda-forge's shared library calls its copy
# routines instead of inlining them, and so decodes at half this speed.
set(snappy_source "${SKEP_DUCKDB}/include/snappy")
add_library(duckdb_snappy STATIC "${snappy_source}/snappy.cc"
            "${snappy_source}/snappy-sinksource.cc" "${snappy_source}/snappy-stubs-internal.cc")
target_compile_definitions(duckdb_snappy PRIVATE SNAPPY_NEW_VERSION=1)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # With byte shuffles, sorted numbers decode 1.5 times as fast.
  target_compile_definitions(duckdb_snappy PRIVATE SNAPPY_HAVE_SSSE3=1)
endif()
target_include_directories(duckdb_snappy PRIVATE "${SKEP_DUCKDB}/include")
# The parameters let GCC unroll the decoder's loop.
target_compile_options(duckdb_snappy PRIVATE -O3 -fno-tree-pre -fno-split-paths -w
                       "SHELL:--param max-completely-peeled-insns=2000" "SHELL:--param max-peel-branches=200"
                       "SHELL:-include ${PROJECT_SOURCE_DIR}/cmake/snappy_for_gcc.h")
