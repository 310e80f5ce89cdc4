add_executable(bench_many_spans ${PROJECT_SOURCE_DIR}/tests/tools/dbpreader/many_spans.c)
target_link_libraries(bench_many_spans PRIVATE parsec_prof)
