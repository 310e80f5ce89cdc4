add_executable(bench_record record.c)
target_link_libraries(bench_record PRIVATE parsec_prof)
