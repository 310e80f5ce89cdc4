# What the backends name code with.
add_library(pp_naming STATIC segment.c)
target_link_libraries(pp_naming PUBLIC pp_symbols)
if(LIBDW_FOUND)
  target_sources(pp_naming PRIVATE source_libdw.c)
  target_link_libraries(pp_naming PRIVATE PkgConfig::LIBDW)
else()
  target_sources(pp_naming PRIVATE source_none.c)
endif()
