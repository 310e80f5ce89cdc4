if(NOT HDF5_FOUND)
  return()
endif()

# All of the converter but its main().
add_library(pp_prof2h5 STATIC
  conversion.c options.c hdf5.c
  ptt/events.c ptt/frames.c ptt/metadata.c ptt/pickle.c ptt/ptt.c ptt/wide_events.c)
target_link_libraries(pp_prof2h5 PUBLIC pp_tables PkgConfig::HDF5)

add_executable(prof2h5 main.c)
target_link_libraries(prof2h5 PRIVATE pp_prof2h5)
install(TARGETS prof2h5)

if(NOT MPI_FOUND)
  return()
endif()
add_executable(prof2h5-mpi mpi/gather.c mpi/main.c)
target_link_libraries(prof2h5-mpi PRIVATE pp_prof2h5 MPI::MPI_C)
install(TARGETS prof2h5-mpi COMPONENT parsec_prof_mpi)
