# The tables of a run and of its report, and the sinks that write them.
add_library(pp_tables STATIC
  csv.c fail.c json.c names.c sentences.c text.c
  packed/chunk.c packed/pool.c packed/schema.c packed/spool.c packed/table.c)
target_link_libraries(pp_tables PUBLIC pp_analysis pp_tools ZLIB::ZLIB Threads::Threads)
