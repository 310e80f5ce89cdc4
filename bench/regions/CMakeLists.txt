add_executable(bench_regions regions.c)
target_link_libraries(bench_regions PRIVATE parsec_prof)
