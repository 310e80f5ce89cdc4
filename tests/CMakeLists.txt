# The folders here mirror those of the source. Each that has C tests registers its programs.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "parsec_prof: without cmocka, the tests are left out")
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  add_compile_definitions(UNDER_QEMU)
endif()

# A program that tests run: parsec_prof_test_program(NAME SOURCES ... LIBRARIES ...)
function(parsec_prof_test_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} Threads::Threads)
endfunction()

# A cmocka program, with the same arguments. Those labelled `unit` also run under the sanitizers.
function(parsec_prof_unit_test name)
  parsec_prof_test_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 600)
endfunction()

parsec_prof_add_folders(base fuzz golden parsec_prof/* mca/pins mca/backends/* tools/*
                        tools/parsec-prof/*)

# Each Python file is one end-to-end test. scripts/aarch64 and test_python.py run those left out.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/find-python pytest h5py pandas tables
                OUTPUT_VARIABLE python OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT python)
  message(STATUS "parsec_prof: without pytest, h5py, pandas and PyTables, "
                 "the end-to-end tests are left out")
  return()
endif()

file(GLOB_RECURSE files CONFIGURE_DEPENDS test_*.py)
list(FILTER files EXCLUDE REGEX "/(aarch64|cases)/test_[^/]*$")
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
