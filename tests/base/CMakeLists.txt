parsec_prof_unit_test(test_containers SOURCES test_containers.c LIBRARIES pp_base)
parsec_prof_unit_test(test_text SOURCES test_text.c LIBRARIES pp_tools)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
  parsec_prof_unit_test(test_calls SOURCES test_calls.c LIBRARIES pp_base)
  # So that its functions end in jumps in every kind of build.
  set_source_files_properties(test_calls.c PROPERTIES
                              COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fno-lto")
endif()
parsec_prof_unit_test(test_paged SOURCES test_paged.c LIBRARIES pp_base)
