set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# Building one folder's library does not wait for the libraries that it uses.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

# With paths made relative to the checkout, every clone shares one cache, precompiled headers too.
set(CMAKE_CXX_COMPILER_LAUNCHER "${SKEP_TOOLCHAIN}/bin/ccache"
    "cache_dir=${SKEP_CCACHE_DIR}" "base_dir=${PROJECT_SOURCE_DIR}" hash_dir=false depend_mode=true
    compiler_check=content sloppiness=pch_defines,time_macros max_size=20G)

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -pipe -pthread)
# Java never fuses a multiplication with an addition, and results must equal Hive's to the bit.
add_compile_options(-ffp-contract=off -fno-math-errno)
# At -O2 GCC otherwise vectorizes only loops whose length it knows.
add_compile_options(-fvect-cost-model=dynamic)
# The same objects go into the program and into shared libraries, which export none of them.
add_compile_options(-fPIC -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=x86-64-v2)
endif()

include_directories(src "${PROJECT_BINARY_DIR}/generated")
include_directories(SYSTEM "${SKEP_TOOLCHAIN}/include")

link_directories("${SKEP_TOOLCHAIN}/lib" "${SKEP_DUCKDB}/lib")
# Every shared library costs start-up time, so a program loads only those that it calls.
add_link_options(-pthread -fuse-ld=mold "-B${SKEP_TOOLCHAIN}/bin" LINKER:--as-needed)
