if(NOT LIBELF_FOUND)
  return()
endif()

# The backend for programs built with -finstrument-functions.
parsec_prof_backend(functions contexts.c fibers.c hooks.c names.c stack.c table.c)
target_link_libraries(parsec_prof_functions PRIVATE pp_source_lines pp_symbol_tables)
