# The MPI backend. It takes Open MPI's header, and links no MPI: it uses the one that it finds loaded.
if(NOT OPEN_MPI_FOUND)
  return()
endif()

parsec_prof_backend(mpi
  call.c callers.c clocks.c collectives.c communicators.c completion.c creation.c library.c life.c
  meetings.c messages.c objects.c order.c partitioned.c polls.c receives.c sends.c team.c wrapper.c)
target_include_directories(parsec_prof_mpi PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_include_directories(parsec_prof_mpi SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
target_link_libraries(parsec_prof_mpi PUBLIC parsec_prof PRIVATE pp_call_sites)
if(NOT PARSEC_PROF_SANITIZE)
  target_link_options(parsec_prof_mpi PRIVATE LINKER:--no-undefined)
endif()
install(DIRECTORY include/ TYPE INCLUDE COMPONENT parsec_prof_development)
