# A project outside our tree, which test_install.py builds. LANGUAGE is C or CXX. With SOURCE_TREE
# it adds that folder, with GIT_URL it fetches that repository, and otherwise it finds an
# installation.
cmake_minimum_required(VERSION 3.18)
project(host ${LANGUAGE})
set(VERSION 1.0 CACHE STRING "The version to find")

if(SOURCE_TREE)
  add_subdirectory(${SOURCE_TREE} parsec_prof EXCLUDE_FROM_ALL)
elseif(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(parsec_prof GIT_REPOSITORY ${GIT_URL} GIT_TAG release)
  FetchContent_MakeAvailable(parsec_prof)
else()
  find_package(parsec_prof ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})
  find_package(parsec_prof REQUIRED) # as a second library of the host would
endif()

file(WRITE ${PROJECT_BINARY_DIR}/modules.txt "${parsec_prof_MODULE_DIR}")
set_source_files_properties(host.c parsec_host.c PROPERTIES LANGUAGE ${LANGUAGE})
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
add_executable(host_shared host.c)
target_link_libraries(host_shared PRIVATE parsec_prof::parsec_prof parsec_prof::dbpreader)
add_executable(host_static host.c)
target_link_libraries(host_static PRIVATE parsec_prof::parsec_prof_static
                      parsec_prof::dbpreader_static)
if(TARGET parsec_prof::parsec_prof_mpi) # which must bring the recorder with it
  add_executable(host_mpi host.c)
  target_link_libraries(host_mpi PRIVATE parsec_prof::parsec_prof_mpi parsec_prof::dbpreader)
endif()
add_executable(parsec_host parsec_host.c)
target_link_libraries(parsec_host PRIVATE parsec_prof::parsec_prof_dropin)
