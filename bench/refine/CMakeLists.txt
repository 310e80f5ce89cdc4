# The budget's program, with the compiler's instrumentation in place of its annotations.
add_executable(bench_refine ../budget/program.c)
target_compile_definitions(bench_refine PRIVATE BENCH_NO_REGIONS)
target_compile_options(bench_refine PRIVATE -finstrument-functions)
