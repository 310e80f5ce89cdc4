# The header of LLVM's runtime, and an example. contrib/openmp builds this folder's sources.
if(OMPT_FOUND)
  # Searched last, as Clang's own <stddef.h> is in the same folder.
  add_library(ompt_header INTERFACE)
  target_compile_options(ompt_header INTERFACE -idirafter${PARSEC_PROF_OMPT_INCLUDE})
endif()

if(PARSEC_PROF_TESTS)
  find_package(OpenMP QUIET COMPONENTS C)
  if(OpenMP_C_FOUND)
    add_executable(omp_cholesky examples/omp_cholesky.c)
    target_link_libraries(omp_cholesky PRIVATE OpenMP::OpenMP_C m)
    # Under a sanitizer, Clang cannot vectorise its `omp simd` loop, and would warn of that.
    target_compile_options(omp_cholesky PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
    set_target_properties(omp_cholesky PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  endif()
endif()
