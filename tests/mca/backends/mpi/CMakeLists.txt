if(NOT TARGET parsec_prof_mpi)
  return()
endif()
parsec_prof_test_program(mpi_subject LIBRARIES MPI::MPI_C
  SOURCES main.c communicators.c mpi4.c other_calls.c requests.c)
parsec_prof_test_program(mpi_waits SOURCES waits.c LIBRARIES MPI::MPI_C Threads::Threads)
parsec_prof_test_program(mpi_full_ring SOURCES full_ring.c
  LIBRARIES MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(mpi_full_ring PRIVATE
  $<TARGET_PROPERTY:parsec_prof,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(mpi_full_ring PROPERTIES ENABLE_EXPORTS ON)
parsec_prof_test_program(mpi_embedder SOURCES embedder.c LIBRARIES parsec_prof_mpi MPI::MPI_C)

foreach(name count_statuses late_init shifted_clock)
  add_library(${name} MODULE ${name}.c)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
