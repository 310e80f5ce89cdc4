# The OpenMP backend. It needs the header of LLVM's runtime, and links no runtime itself.
if(OMPT_FOUND)
  # Searched last, as Clang's own <stddef.h> is in the same folder.
  add_library(ompt_header INTERFACE)
  target_compile_options(ompt_header INTERFACE -idirafter${PARSEC_PROF_OMPT_INCLUDE})

  add_library(parsec_prof_ompt SHARED dependences.c entries.c history.c locks.c places.c
              regions.c sites.c switches.c tasks.c threads.c tool.c unload.c ../support/wrapped.c)
  target_link_libraries(parsec_prof_ompt PRIVATE ompt_header parsec_prof pp_module_support pp_naming
                        ${CMAKE_DL_LIBS})
  # So that its functions end in jumps in every kind of build.
  set_source_files_properties(entries.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
  # The runtime unloads a tool while the exit and fork handlers still point into it.
  target_link_options(parsec_prof_ompt PRIVATE LINKER:-z,nodelete)
  parsec_prof_shared_library(parsec_prof_ompt ${CMAKE_CURRENT_SOURCE_DIR}/ompt.map)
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
