# The OpenMP programs here are built by the end-to-end tests, with each compiler in turn.
set(backend ${PROJECT_SOURCE_DIR}/mca/backends/openmp)
parsec_prof_unit_test(test_history SOURCES test_history.c ${backend}/archive.c ${backend}/history.c
                      LIBRARIES pp_base)
parsec_prof_test_program(print_traits SOURCES print_traits.c LIBRARIES dbpreader_lib)
