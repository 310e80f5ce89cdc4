# The refine command. Its decisions are a library, as tests make them on traces with known times.
add_library(pp_refine STATIC calls.c choice.c exclusions.c)
target_link_libraries(pp_refine PUBLIC pp_symbol_tables pp_tools m)

target_sources(parsec-prof PRIVATE command_refine.c folder.c launch.c options.c summary.c)
target_link_libraries(parsec-prof PRIVATE pp_refine)
