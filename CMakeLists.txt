cmake_minimum_required(VERSION 3.18)

file(STRINGS parsec_prof/include/parsec_prof/base.h version_lines
     REGEX "^#define PARSEC_PROF_VERSION_")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS parsec_prof/include/parsec_prof/base.h)
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(parsec_prof VERSION ${version} LANGUAGES C
        DESCRIPTION "A profiler that task runtimes embed")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(PARSEC_PROF_TESTS "Build the tests, examples and benchmarks" ${top_level})
option(PARSEC_PROF_WERROR "Treat warnings as errors" OFF)
option(PARSEC_PROF_FUZZ "Instrument everything for libFuzzer, and build the fuzz targets" OFF)
set(PARSEC_PROF_SANITIZE "" CACHE STRING "Value of -fsanitize=, such as address,undefined")
if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)

if(PARSEC_PROF_TESTS AND NOT (UTF8PROC_FOUND AND LIBELF_FOUND))
  message(STATUS "parsec_prof: without the programs, the tests are left out")
  set(PARSEC_PROF_TESTS OFF)
elseif(PARSEC_PROF_TESTS)
  enable_language(CXX)
  enable_testing()
endif()

set(tools tools/dbpreader) # the reader's library needs nothing optional
if(UTF8PROC_FOUND)
  set(tools tools/*)
endif()
parsec_prof_add_folders(base parsec_prof mca ${tools} contrib/*)
include(cmake/Install.cmake)
if(top_level)
  include(cmake/Packages.cmake)
endif()
if(PARSEC_PROF_TESTS)
  parsec_prof_add_folders(tests bench)
  # Just what scripts/demo runs, so that it need not wait for the tests.
  add_custom_target(demo_programs)
  foreach(program cholesky dbpreader parsec-prof prof2h5)
    if(TARGET ${program})
      add_dependencies(demo_programs ${program})
    endif()
  endforeach()
endif()
