# What the reader shares with the tools.
add_library(pp_containers OBJECT array.c file.c map.c names.c safe_text.c sorter.c)

# What every tool links, which brings libdbpreader with it.
add_library(pp_tools STATIC console.c demangle.c output.c selection.c symbols.c)
target_link_libraries(pp_tools PRIVATE pp_containers pp_format ${CMAKE_DL_LIBS} PUBLIC dbpreader_lib)
