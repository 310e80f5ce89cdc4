add_library(dbp_headers INTERFACE)
target_include_directories(dbp_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include
                           ${CMAKE_CURRENT_SOURCE_DIR}/compat/include)
target_link_libraries(dbp_headers INTERFACE pp_headers)

# The library's code.
add_library(dbp_objects OBJECT messages.c scale.c
  compat/accessors.c compat/definitions.c compat/events.c compat/iterator.c compat/problems.c
  compat/reader.c
  input/groups.c input/inputs.c input/paths.c input/trace_file.c
  links/align.c links/dot.c links/dot_tokens.c links/gather.c links/instances.c links/join.c
  links/unfinished.c
  native/blocks.c native/deliver.c native/live.c native/load.c native/recover.c native/scan.c
  native/source.c native/tail.c native/unordered.c
  pass/counters.c pass/instants.c pass/lookahead.c pass/merge.c pass/open_limit.c pass/pairing.c
  pass/parsec_tasks.c pass/pass.c pass/relations.c pass/scheduling.c pass/spans.c pass/window.c
  pbt/buffers.c pbt/orphans.c pbt/scan.c pbt/source.c pbt/tables.c
  run/axis.c run/clock.c run/definitions.c run/known_names.c run/long_values.c run/problems.c
  run/run.c run/share.c run/types.c)
target_link_libraries(dbp_objects PUBLIC dbp_headers pp_format)

add_library(dbpreader_lib SHARED)
add_library(dbpreader_static STATIC)
foreach(library dbpreader_lib dbpreader_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME dbpreader)
  target_link_libraries(${library} PRIVATE dbp_objects pp_format PUBLIC dbp_headers)
endforeach()
parsec_prof_seal_archive(dbpreader_static)
parsec_prof_shared_library(dbpreader_lib ${CMAKE_CURRENT_SOURCE_DIR}/dbpreader.map)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT parsec_prof_development)
install(DIRECTORY compat/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/parsec_prof/dropin
        COMPONENT parsec_prof_development)

if(NOT UTF8PROC_FOUND)
  return()
endif()
add_executable(dbpreader cli/info.c cli/main.c cli/print.c cli/recover.c)
target_link_libraries(dbpreader PRIVATE pp_tables)
install(TARGETS dbpreader)
