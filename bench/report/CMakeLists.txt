add_executable(bench_report_trace trace.c)
target_link_libraries(bench_report_trace PRIVATE parsec_prof)

add_executable(bench_report_bottleneck
               bottleneck.c ${PROJECT_SOURCE_DIR}/contrib/examples/cholesky/pool.c)
target_include_directories(bench_report_bottleneck PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_report_bottleneck PRIVATE parsec_prof Threads::Threads)
add_dependencies(bench_report_bottleneck pins_modules)

add_executable(bench_report_ranks ranks.c)
target_link_libraries(bench_report_ranks PRIVATE parsec_prof)

add_executable(bench_report_fibonacci fibonacci.c)
target_link_libraries(bench_report_fibonacci PRIVATE parsec_prof)
