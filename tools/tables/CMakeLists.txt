# The tables of a run and of its report, and the sinks that write them.
add_library(pp_tables STATIC
  table.c fail.c names.c
  layout.c definitions.c payloads.c report.c diagnosis.c diff.c figures.c findings.c sentences.c
  hang.c pairing.c
  advice.c csv.c json.c lines.c text.c
  packed/chunk.c packed/schema.c packed/spool.c packed/table.c)
target_link_libraries(pp_tables PUBLIC pp_analysis pp_tools ZLIB::ZLIB Threads::Threads)

# Apart, so that only the program that writes databases needs the library.
if(SQLITE_FOUND)
  add_library(pp_sqlite STATIC sqlite.c)
  target_link_libraries(pp_sqlite PUBLIC pp_tables PRIVATE PkgConfig::SQLITE)
endif()
