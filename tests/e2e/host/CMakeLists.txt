# A project outside our tree, which test_install.py builds. LANGUAGE is C or CXX. With SOURCE_TREE
# it adds that folder; otherwise it finds an installation.
cmake_minimum_required(VERSION 3.18)
project(host ${LANGUAGE})

if(SOURCE_TREE)
  add_subdirectory(${SOURCE_TREE} parsec_prof EXCLUDE_FROM_ALL)
else()
  find_package(parsec_prof 1.0 REQUIRED COMPONENTS ${COMPONENTS})
  find_package(parsec_prof REQUIRED) # as a second library of the host would
endif()

set_source_files_properties(host.c parsec_host.c PROPERTIES LANGUAGE ${LANGUAGE})
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
add_executable(host_shared host.c)
target_link_libraries(host_shared PRIVATE parsec_prof::parsec_prof parsec_prof::dbpreader)
add_executable(host_static host.c)
target_link_libraries(host_static PRIVATE parsec_prof::parsec_prof_static
                      parsec_prof::dbpreader_static)
add_executable(parsec_host parsec_host.c)
target_link_libraries(parsec_host PRIVATE parsec_prof::parsec_prof_dropin)
