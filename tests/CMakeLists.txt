# Each folder of C tests registers its programs; pytest runs the end-to-end tests in e2e/.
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

parsec_prof_add_folders(*)
