# What every program links, which brings libdbpreader with it.
add_library(pp_tools STATIC console.c csv.c json.c output.c selection.c words.c)
target_link_libraries(pp_tools PRIVATE pp_base pp_containers pp_format Threads::Threads
                      PUBLIC dbpreader_lib)
