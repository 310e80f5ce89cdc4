if(NOT LIBELF_FOUND)
  return()
endif()

# The backend for programs built with -finstrument-functions.
add_library(parsec_prof_functions SHARED contexts.c fibers.c hooks.c names.c stack.c table.c)
target_link_libraries(parsec_prof_functions PRIVATE parsec_prof pp_source_lines pp_symbol_tables)
# Threads that end call back into it.
target_link_options(parsec_prof_functions PRIVATE LINKER:-z,nodelete)
parsec_prof_shared_library(parsec_prof_functions ${CMAKE_CURRENT_SOURCE_DIR}/functions.map)
