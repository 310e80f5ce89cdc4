parsec_prof_test_program(pins_host SOURCES host.c LIBRARIES parsec_prof)
parsec_prof_test_program(pins_host_static SOURCES host.c LIBRARIES parsec_prof_static)
parsec_prof_test_program(pins_nested SOURCES nested.c LIBRARIES parsec_prof)
parsec_prof_test_program(pins_overreach SOURCES overreach.c LIBRARIES parsec_prof)
parsec_prof_unit_test(test_pins_life SOURCES test_life.c LIBRARIES parsec_prof)
parsec_prof_unit_test(test_pins_nesting SOURCES test_nesting.c LIBRARIES pp_module_support)
parsec_prof_unit_test(test_pins_request LIBRARIES pp_module_support
  SOURCES test_request.c ${PROJECT_SOURCE_DIR}/mca/pins/papi/request.c)

add_library(pins_echo MODULE echo.c)
target_link_libraries(pins_echo PRIVATE pp_module_support)
set(test_libraries pins_echo)

parsec_prof_test_program(pins_constructor_host SOURCES constructor.c
  LIBRARIES parsec_prof Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(pins_constructor_host PRIVATE IS_PROGRAM)
set_target_properties(pins_constructor_host PROPERTIES ENABLE_EXPORTS ON)
add_library(constructor MODULE constructor.c)
target_link_libraries(constructor PRIVATE parsec_prof)
list(APPEND test_libraries constructor)

# A host that uses PAPI itself, with counters of its own in PAPI's sde component.
find_library(SDE_LIBRARY sde HINTS ${PAPI_LIBRARY_DIRS})
if(PAPI_FOUND AND SDE_LIBRARY)
  parsec_prof_test_program(pins_papi_host SOURCES papi_host.c
    LIBRARIES parsec_prof PkgConfig::PAPI ${SDE_LIBRARY})
endif()

parsec_prof_test_program(pins_descriptors SOURCES descriptors.c
  LIBRARIES parsec_prof Threads::Threads)
add_library(two_core_kinds MODULE two_core_kinds.c)
target_link_libraries(two_core_kinds PRIVATE ${CMAKE_DL_LIBS})
list(APPEND test_libraries two_core_kinds)

find_path(PFM_INCLUDE perfmon/pfmlib.h)
if(PFM_INCLUDE)
  add_library(any_processor MODULE any_processor.c)
  target_include_directories(any_processor SYSTEM PRIVATE ${PFM_INCLUDE})
  target_link_libraries(any_processor PRIVATE ${CMAKE_DL_LIBS})
  list(APPEND test_libraries any_processor)
endif()

set_target_properties(${test_libraries} PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(program pins_host pins_nested pins_constructor_host test_pins_life)
  add_dependencies(${program} pins_modules ${test_libraries})
endforeach()
