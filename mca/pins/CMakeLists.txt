# PINS and task_profiler are part of libparsec_prof. Every other module is a shared object.
target_include_directories(pp_headers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT parsec_prof_development)

set(sources classes.c hooks.c life.c links.c loader.c modules.c selection.c switch.c workers.c
            regions/mismatch.c regions/names.c regions/parked.c regions/stack.c
            task_profiler/phases.c task_profiler/task_profiler.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
target_sources(pp_recorder PRIVATE ${sources})
set_source_files_properties(loader.c TARGET_DIRECTORY pp_recorder PROPERTIES
  COMPILE_DEFINITIONS PP_MODULE_FOLDER="${CMAKE_INSTALL_FULL_LIBDIR}/parsec_prof")

if(HAS_PRFCHW)
  set_source_files_properties(links.c regions/stack.c switch.c TARGET_DIRECTORY pp_recorder
                              PROPERTIES COMPILE_OPTIONS -mprfchw)
endif()

add_library(pp_module_support STATIC support/nesting.c support/open_spans.c support/output.c
            support/ranges.c support/support.c
            ${PROJECT_SOURCE_DIR}/parsec_prof/util/text.c
            ${PROJECT_SOURCE_DIR}/parsec_prof/util/thread.c)
target_link_libraries(pp_module_support PUBLIC pp_headers Threads::Threads ${CMAKE_DL_LIBS})

# Builds all the modules.
add_custom_target(pins_modules)

set(module_component parsec_prof_runtime)

# parsec_prof_module(NAME SOURCE...) makes the target pins_NAME.
function(parsec_prof_module name)
  add_library(pins_${name} MODULE ${ARGN})
  set_target_properties(pins_${name} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/parsec_prof)
  target_link_libraries(pins_${name} PRIVATE pp_module_support)
  parsec_prof_export_only(pins_${name} ${PROJECT_SOURCE_DIR}/mca/pins/module.map)
  add_dependencies(pins_modules pins_${name})
  install(TARGETS pins_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/parsec_prof
          COMPONENT ${module_component})
endfunction()

parsec_prof_add_folders(*)
