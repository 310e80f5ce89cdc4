if(NOT LIBELF_FOUND)
  return()
endif()

# The front end. Each folder adds its command's sources and libraries to the program.
add_executable(parsec-prof main.c)
target_link_libraries(parsec-prof PRIVATE pp_tools)
install(TARGETS parsec-prof)
parsec_prof_add_folders(*)
