# The OpenMP backend, which links no runtime. One library serves GCC's runtime and LLVM's, since a
# process may use both. Only the part for LLVM's needs a header.
parsec_prof_backend(ompt
  archive.c backend.c history.c locks.c regions.c runtimes.c sites.c tasks.c threads.c
  ../gomp/detached.c ../gomp/entries.c ../gomp/gomp.c ../gomp/regions.c ../gomp/tasks.c
  ../gomp/unknown.c)
target_link_libraries(parsec_prof_ompt PRIVATE pp_call_sites)
if(OMPT_FOUND)
  # This is searched last, as Clang's own <stddef.h> is in the same folder.
  add_library(ompt_header INTERFACE)
  target_compile_options(ompt_header INTERFACE -idirafter${PARSEC_PROF_OMPT_INCLUDE})
  target_sources(parsec_prof_ompt PRIVATE ../ompt/entries.c ../ompt/helpers.c ../ompt/locks.c
       ../ompt/redirect.c ../ompt/regions.c ../ompt/switches.c ../ompt/tasks.c ../ompt/tool.c)
  target_link_libraries(parsec_prof_ompt PRIVATE ompt_header)
  # For the unwinder, which every traced process would otherwise have to load.
  target_link_options(parsec_prof_ompt PRIVATE -static-libgcc)
endif()
# So that their functions end in jumps, and keep their symbol versions, in every kind of build.
set_source_files_properties(../gomp/entries.c ../ompt/entries.c PROPERTIES
                  COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fno-lto")
# Binding a symbol at its first call would take kilobytes of a stack that may be small.
target_link_options(parsec_prof_ompt PRIVATE LINKER:-z,now)
