add_executable(bench_budget program.c)
target_link_libraries(bench_budget PRIVATE parsec_prof)
