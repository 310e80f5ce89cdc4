# Programs that show how a host uses the library. The end-to-end tests run them.
if(NOT PARSEC_PROF_TESTS)
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

add_executable(cholesky cholesky/cholesky.c cholesky/matrix.c cholesky/pool.c)
target_link_libraries(cholesky PRIVATE parsec_prof Threads::Threads m)
add_dependencies(cholesky pins_modules)

add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE parsec_prof)

# The settings under which a compiler keeps a thread's addresses across a fiber's move.
add_executable(fibers fibers.cpp)
target_link_libraries(fibers PRIVATE parsec_prof_static Threads::Threads)
target_compile_options(fibers PRIVATE -O2)
include(CheckIPOSupported)
check_ipo_supported(RESULT has_lto OUTPUT lto_problem LANGUAGES CXX)
set_target_properties(fibers PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${has_lto})

# Plain programs, for `parsec-prof run`.
find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(omp_cholesky omp_cholesky.c)
  target_link_libraries(omp_cholesky PRIVATE OpenMP::OpenMP_C m)
  # Under a sanitizer, Clang cannot vectorise its `omp simd` loop, and would warn of that.
  target_compile_options(omp_cholesky PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
endif()
if(OpenMP_C_FOUND AND OPEN_MPI_FOUND)
  add_executable(halo halo.c)
  target_link_libraries(halo PRIVATE MPI::MPI_C OpenMP::OpenMP_C)
endif()
