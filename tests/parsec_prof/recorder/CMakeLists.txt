add_library(recorder_support OBJECT support.c)
target_link_libraries(recorder_support PUBLIC dbpreader_lib PkgConfig::CMOCKA)
target_compile_definitions(recorder_support PUBLIC WITH_HWLOC=$<BOOL:${HWLOC_FOUND}>)

foreach(name descriptors dictionary files host io_threads kill life loss records room signals stack threads topology)
  parsec_prof_unit_test(recorder_${name} SOURCES test_${name}.c
                        LIBRARIES recorder_support parsec_prof)
endforeach()
parsec_prof_unit_test(recorder_death SOURCES test_death.c
                      LIBRARIES recorder_support parsec_prof dbp_objects pp_format pp_tools)
parsec_prof_unit_test(recorder_format SOURCES test_format.c
                      LIBRARIES pp_recorder pp_format dbp_headers)
parsec_prof_unit_test(recorder_window SOURCES test_window.c
                      LIBRARIES pp_recorder pp_format dbp_headers)
parsec_prof_unit_test(recorder_lock SOURCES test_lock.c LIBRARIES pp_recorder pp_format dbp_headers)
parsec_prof_unit_test(recorder_codec SOURCES test_codec.c LIBRARIES pp_format)

parsec_prof_unit_test(recorder_dlopen SOURCES test_dlopen.c
                      LIBRARIES recorder_support ${CMAKE_DL_LIBS})
target_compile_definitions(recorder_dlopen PRIVATE LIBRARY="$<TARGET_FILE:parsec_prof>")
add_dependencies(recorder_dlopen parsec_prof)

# The static library's calls of these go to inject.c, which can make each one fail.
# So do those of Clang's ThreadSanitizer, before it is ready to run instrumented code.
set_source_files_properties(inject.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
foreach(name faults machine)
  parsec_prof_unit_test(recorder_${name} SOURCES test_${name}.c inject.c
                        LIBRARIES recorder_support parsec_prof_static)
  foreach(call aligned_alloc calloc clock_gettime close fcntl fdatasync fstat ftruncate getcwd getrandom madvise malloc mmap
               open posix_fallocate pthread_create pthread_key_create pwritev renameat2
               sched_setaffinity statfs statx strdup unlink)
    target_link_options(recorder_${name} PRIVATE LINKER:--wrap=${call})
  endforeach()
endforeach()

parsec_prof_test_program(random_program SOURCES random_program.c LIBRARIES parsec_prof)
parsec_prof_test_program(steady_host SOURCES steady_host.c LIBRARIES parsec_prof)
parsec_prof_test_program(bulky_host SOURCES bulky_host.c LIBRARIES parsec_prof)
parsec_prof_test_program(scheduled_host SOURCES scheduled_host.c LIBRARIES parsec_prof)
