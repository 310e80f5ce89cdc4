# One CTest test per Python file.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/find-python pytest h5py pandas tables
                OUTPUT_VARIABLE python OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT python)
  message(STATUS "parsec_prof: without pytest, h5py, pandas and PyTables, "
                 "the end-to-end tests are left out")
  return()
endif()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE "test_" "e2e_" name ${name})
  add_test(NAME ${name} COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 1200
    ENVIRONMENT PARSEC_PROF_BUILD=${PROJECT_BINARY_DIR}
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()

# It runs under the sanitizers too.
set_property(TEST e2e_property APPEND PROPERTY LABELS unit)

# Clocks are compared to within a round trip, which other tests on the same cores would stretch.
set_tests_properties(e2e_mpi_clocks PROPERTIES RUN_SERIAL ON)
