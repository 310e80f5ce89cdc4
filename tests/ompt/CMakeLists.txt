# The OpenMP programs here are built by the end-to-end tests, with each compiler in turn.
parsec_prof_unit_test(test_history SOURCES test_history.c ${PROJECT_SOURCE_DIR}/contrib/openmp/archive.c
  ${PROJECT_SOURCE_DIR}/contrib/openmp/history.c ${PROJECT_SOURCE_DIR}/contrib/openmp/places.c
  LIBRARIES pp_containers)
