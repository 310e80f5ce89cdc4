# The names of functions, which the backends record and `parsec-prof refine` must spell alike.
add_library(pp_symbols STATIC demangle.c symbols.c)
target_link_libraries(pp_symbols PRIVATE pp_containers PUBLIC pp_headers ${CMAKE_DL_LIBS})
