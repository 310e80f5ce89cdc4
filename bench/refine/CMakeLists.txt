# The budget's programs, with the compiler's instrumentation in place of their annotations.
foreach(target bench_refine bench_refine_independent)
  add_executable(${target} ../budget/program.c)
  target_compile_definitions(${target} PRIVATE BENCH_NO_REGIONS)
  target_compile_options(${target} PRIVATE -finstrument-functions)
endforeach()
target_compile_definitions(bench_refine_independent PRIVATE BENCH_INDEPENDENT)
