add_executable(bench_pins hooks.c)
target_link_libraries(bench_pins PRIVATE parsec_prof)
add_dependencies(bench_pins pins_modules)
