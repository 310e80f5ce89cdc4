# What knows nothing of traces. It is an archive, so each library takes only the parts that it calls.
add_library(pp_base STATIC
  containers/arena.c containers/map.c containers/names.c
  files/file.c files/handle.c
  storage/paged.c storage/sorter.c storage/store.c
  symbols/calls.c symbols/demangle.c symbols/objects.c
  text/parse.c text/utf8.c
  threads/clock.c threads/thread.c)
target_include_directories(pp_base PUBLIC ${PROJECT_SOURCE_DIR}/parsec_prof/include)
target_link_libraries(pp_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Symbol tables and source lines are apart, since they bring libelf and libdw with them.
if(LIBELF_FOUND)
  add_library(pp_symbol_tables STATIC symbols/symbols.c)
  target_link_libraries(pp_symbol_tables PUBLIC pp_base PkgConfig::LIBELF)
endif()
add_library(pp_source_lines STATIC)
target_link_libraries(pp_source_lines PUBLIC pp_base)
if(LIBDW_FOUND)
  target_sources(pp_source_lines PRIVATE symbols/source_libdw.c)
  target_link_libraries(pp_source_lines PRIVATE PkgConfig::LIBDW)
else()
  target_sources(pp_source_lines PRIVATE symbols/source_none.c)
endif()
