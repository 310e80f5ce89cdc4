add_executable(convert_input input.c)
target_link_libraries(convert_input PRIVATE parsec_prof)
