set(scenarios events.c life.c)
parsec_prof_test_program(dropin_linked SOURCES main.c ${scenarios} LIBRARIES parsec_prof_dropin)
parsec_prof_test_program(dropin_beside_native SOURCES beside_native.cpp
                         LIBRARIES parsec_prof_dropin parsec_prof)

# These check their own results, and are for the sanitizers.
foreach(scenario payloads threads several_traces racing_fini)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${scenario})
  file(MAKE_DIRECTORY ${folder})
  add_test(NAME dropin_${scenario} COMMAND dropin_linked ${scenario} WORKING_DIRECTORY ${folder})
  set_tests_properties(dropin_${scenario} PROPERTIES LABELS unit TIMEOUT 600)
endforeach()

# The same scenarios inside a stand-in for each release of libparsec, for LD_PRELOAD to take over.
foreach(release 3 4)
  set(library stand_in_parsec${release})
  add_library(${library} SHARED stand_in.c ${scenarios})
  target_compile_definitions(${library} PRIVATE RELEASE=${release})
  target_link_libraries(${library} PUBLIC dropin_headers Threads::Threads)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  parsec_prof_test_program(dropin_host${release} SOURCES main.c LIBRARIES ${library})
  # The scenarios also make the calls that only the other release has.
  target_link_options(dropin_host${release} PRIVATE LINKER:--allow-shlib-undefined)
endforeach()

# A runtime that is put together as PaRSEC is, and has its library's name. The second is of a release
# that the drop-in does not know.
foreach(release known unknown)
  set(library small_parsec_${release})
  add_library(${library} SHARED small_parsec.c stand_in.c)
  target_compile_definitions(${library} PRIVATE RELEASE=4)
  target_compile_options(${library} PRIVATE $<$<C_COMPILER_ID:Clang>:-fsemantic-interposition>)
  target_link_libraries(${library} PUBLIC dropin_headers)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME parsec
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${library})
  parsec_prof_test_program(small_${release} SOURCES small_program.c LIBRARIES ${library})
endforeach()
target_compile_definitions(small_parsec_unknown PRIVATE UNKNOWN_RELEASE)

parsec_prof_test_program(dbp_dump SOURCES dbp_dump.c LIBRARIES dbpreader_lib)
parsec_prof_test_program(dbp_native_trace SOURCES native_trace.c LIBRARIES parsec_prof)
