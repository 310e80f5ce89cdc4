# Each folder of pins/ is a module, and each folder of backends/ records one kind of host.
add_library(pp_module_support STATIC
  backends/common/backend.c common/nesting.c common/open_spans.c common/output.c common/ranges.c)
target_link_libraries(pp_module_support PUBLIC pp_base pp_headers)

# The naming of call sites is apart, since it brings libdw with it.
add_library(pp_call_sites STATIC
  backends/common/call_sites.c ${PROJECT_SOURCE_DIR}/parsec_prof/host/stack.c)
target_link_libraries(pp_call_sites PUBLIC pp_headers pp_source_lines)

# Builds all the modules.
add_custom_target(pins_modules)

set(module_component parsec_prof_runtime)

# parsec_prof_module(NAME SOURCE...) makes the target pins_NAME.
function(parsec_prof_module name)
  add_library(pins_${name} MODULE ${ARGN})
  set_target_properties(pins_${name} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/parsec_prof)
  target_link_libraries(pins_${name} PRIVATE pp_module_support)
  parsec_prof_export_only(pins_${name} ${PROJECT_SOURCE_DIR}/mca/common/module.map)
  add_dependencies(pins_modules pins_${name})
  install(TARGETS pins_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/parsec_prof
          COMPONENT ${module_component})
endfunction()

# Builds all the backends.
add_custom_target(backends)

# parsec_prof_backend(NAME SOURCE...) makes the library parsec_prof_NAME, which exports what the
# folder's exports.map lists.
function(parsec_prof_backend name)
  add_library(parsec_prof_${name} SHARED ${ARGN})
  target_link_libraries(parsec_prof_${name} PRIVATE parsec_prof pp_module_support)
  # Callbacks and handlers for exit and fork point into a backend, so dlclose() must leave it.
  target_link_options(parsec_prof_${name} PRIVATE LINKER:-z,nodelete)
  parsec_prof_shared_library(parsec_prof_${name} ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_dependencies(backends parsec_prof_${name})
endfunction()

# The list that parsec_prof/config/backends.h includes.
file(GLOB descriptors CONFIGURE_DEPENDS backends/*/backend.def)
list(TRANSFORM descriptors REPLACE ".+" "{\n#include \"\\0\"\n},\n")
string(JOIN "" list "#define PP_FOUND_OMPT $<BOOL:${OMPT_FOUND}>\n" ${descriptors})
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/generated/backends.inc CONTENT "${list}")

parsec_prof_add_folders(pins/* backends/*)
