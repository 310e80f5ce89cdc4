# The analysis behind the report. Sums of the times in a damaged trace may wrap, but do no harm.
add_library(pp_analysis STATIC
  analysis.c distribution.c links.c losses.c ratios.c value.c workers.c
  diagnosis/blame.c diagnosis/causes.c diagnosis/diagnosis.c diagnosis/findings.c diagnosis/gaps.c
  diagnosis/lives.c diagnosis/places.c diagnosis/predict.c diagnosis/replay.c
  diagnosis/scheduling.c diagnosis/steps.c diagnosis/summary.c
  graph/blocking.c graph/critical.c graph/edges.c graph/meetings.c graph/nodes.c graph/paths.c
  hang/awaited.c hang/stuck.c hang/watch.c
  spans/calls.c spans/clock.c spans/sweep.c spans/tally.c
  waits/idle.c waits/inputs.c waits/real.c)
target_compile_options(pp_analysis PRIVATE -fwrapv)
target_link_libraries(pp_analysis PUBLIC dbpreader_lib pp_base m)
