cmake_minimum_required(VERSION 3.28)
project(skep VERSION 0.1.0 LANGUAGES CXX)

include(cmake/compiler.cmake)
include(cmake/folders.cmake)
include(cmake/snappy.cmake)
enable_testing()

configure_file(cmake/version.h.in generated/common/version.h)

# The folders of src/, in order: each may use those above it, and their libraries.
skep_folder(common LIBRARIES fmt)
skep_folder(types LIBRARIES icui18n icuuc crypto pcre2-8 simdjson)
skep_folder(filter)
skep_folder(vector DUCKDB LIBRARIES duckdb hwy)
skep_folder(jvm LIBRARIES dl)
include(cmake/bridge.cmake)
skep_folder(fs LIBRARIES aws-cpp-sdk-s3 aws-cpp-sdk-core aws-crt-cpp aws-c-common curl)
skep_folder(sql TEST parser_test)
skep_folder(rpc LIBRARIES thrift sasl2 ssl gssapi_krb5 krb5)
skep_folder(catalog LIBRARIES sqlite3 pq pugixml)
skep_folder(formats DUCKDB LIBRARIES orc parquet arrow deflate isal z zstd duckdb_snappy lz4
            bz2 lzma roaring)
# Without this GCC copies the table of Highway's Expand to the stack for every 8 values.
set_source_files_properties(src/formats/orc/kernels.cpp src/formats/parquet/null_bits.cpp
                            PROPERTIES COMPILE_OPTIONS -fmerge-all-constants)
skep_folder(tables DUCKDB)
skep_folder(interchange DUCKDB)
skep_folder(functions DUCKDB LIBRARIES hwy_contrib pugixml)
# Without this GCC keeps the branches in pow's loop, and so cannot vectorize it.
set_source_files_properties(src/functions/java/strict_powers.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
skep_folder(plan)
skep_folder(analyzer)
skep_folder(engine DUCKDB)
skep_folder(cluster DUCKDB)
skep_folder(session)
skep_folder(server LIBRARIES crypt)
skep_folder(cli LIBRARIES edit)

skep_program(skep SOURCES src/cli/main.cpp LINK skep_cli)
skep_program(sql_test SOURCES tests/runner/*.cpp LINK skep_session)
add_dependencies(skep bridge)
add_dependencies(sql_test bridge)

string(JOIN " " staged hive.execution.engine=spark skep.spark.master=in-process
       skep.cluster.small.size=0 skep.cluster.broadcast.size=0)
file(GLOB_RECURSE sql_tests CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/tests" tests/sql/*.test)
foreach(file IN LISTS sql_tests)
  add_test(NAME ${file} COMMAND sql_test tests/${file} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  # Again with every plan cut into stages, and every join shuffled.
  add_test(NAME staged/${file} COMMAND sql_test tests/${file}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(staged/${file} PROPERTIES ENVIRONMENT "SKEP_TEST_SETTINGS=${staged}")
endforeach()

add_library(fault_injector MODULE EXCLUDE_FROM_ALL tests/transactions/fault_injector.cpp)

add_executable(orc_decode EXCLUDE_FROM_ALL bench/orc_decode.cpp)
skep_use_flavour(orc_decode duckdb)
target_link_libraries(orc_decode PRIVATE skep_formats)

file(GLOB process_tests CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/tests"
     tests/catalogs/test_*.py tests/cli/test_*.py tests/servers/test_*.py
     tests/manual/test_*.py tests/storage/test_*.py tests/transactions/test_*.py)
foreach(file IN LISTS process_tests)
  set(environment tools)
  if(file MATCHES "^servers/")
    set(environment clients)
  endif()
  add_test(NAME ${file} COMMAND "${SKEP_TOOLCHAIN}/../${environment}/bin/pytest" -q tests/${file}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${file} PROPERTIES ENVIRONMENT "SKEP=$<TARGET_FILE:skep>")
endforeach()

include(cmake/fuzz.cmake)
include(cmake/library.cmake)
include(cmake/install.cmake)
include(cmake/python.cmake)
