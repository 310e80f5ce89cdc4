parsec_prof_test_program(regions_host SOURCES host.c LIBRARIES parsec_prof)
parsec_prof_test_program(regions_host_static SOURCES host.c LIBRARIES parsec_prof_static)
add_dependencies(regions_host pins_modules)
parsec_prof_test_program(regions_guards SOURCES guards.cpp LIBRARIES parsec_prof)
parsec_prof_unit_test(test_regions SOURCES test_regions.c LIBRARIES parsec_prof)

add_library(stand_in_tool MODULE tool.c)
set_target_properties(stand_in_tool PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(regions_host stand_in_tool)
