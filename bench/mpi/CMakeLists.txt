if(TARGET parsec_prof_mpi)
  add_executable(bench_mpi calls.c)
  target_link_libraries(bench_mpi PRIVATE MPI::MPI_C)
endif()
