add_library(show_flags MODULE show_flags.c)
set_target_properties(show_flags PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
