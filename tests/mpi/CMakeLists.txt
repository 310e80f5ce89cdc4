if(NOT TARGET parsec_prof_mpi)
  return()
endif()
parsec_prof_test_program(mpi_subject SOURCES main.c communicators.c requests.c LIBRARIES MPI::MPI_C)
parsec_prof_test_program(mpi_embedder SOURCES embedder.c LIBRARIES parsec_prof_mpi MPI::MPI_C)

add_library(shifted_clock MODULE shifted_clock.c)
target_link_libraries(shifted_clock PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(shifted_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
