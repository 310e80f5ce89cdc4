# What every program links, which brings libdbpreader with it.
add_library(pp_tools STATIC console.c output.c selection.c words.c)
target_link_libraries(pp_tools PUBLIC dbpreader_lib pp_base PRIVATE pp_format)
target_link_libraries(pp_tools PUBLIC PkgConfig::UTF8PROC)
target_compile_definitions(pp_tools PUBLIC PP_UTF8PROC)
target_include_directories(pp_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/help)
add_subdirectory(help)
