# Installs bin/skep, and in lib/skep every library that it loads from the cache folder.
install(TARGETS skep RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET libraries
        DIRECTORIES "${SKEP_TOOLCHAIN}/lib" "${SKEP_DUCKDB}/lib"
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so"
        LIBRARY DESTINATION lib/skep)
# The compiler adds a search path of its own, which INSTALL_RPATH would leave in place.
install(CODE [[
  file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/skep" NEW_RPATH "$ORIGIN/../lib/skep")
]])
install(FILES LICENSE DESTINATION share/doc/skep)
install(FILES "${SKEP_DUCKDB}/LICENSE" DESTINATION share/doc/skep RENAME LICENSE.duckdb)
