# The analysis behind the report. Sums of the times in a damaged trace may wrap, but do no harm.
add_library(pp_analysis STATIC
  analysis.c critical.c cuts.c distribution.c edges.c graph.c groups.c idle.c inputs.c journal.c
  links.c losses.c nodes.c occupancy.c paths.c pieces.c ratios.c real.c regions.c replay.c sweep.c
  tally.c taskpools.c value.c verdict.c)
target_compile_options(pp_analysis PRIVATE -fwrapv)
target_link_libraries(pp_analysis PUBLIC pp_tools m)
