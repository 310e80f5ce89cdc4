# Each fuzz_NAME.c is a libFuzzer target: see scripts/fuzz. Other builds only compile them.
# They link the libraries' objects, whose private functions they can call.
set(objects dbp_objects pp_format pp_recorder)
file(GLOB files CONFIGURE_DEPENDS fuzz_*.c)
if(NOT PARSEC_PROF_FUZZ)
  add_library(fuzz_targets OBJECT ${files})
  target_link_libraries(fuzz_targets PRIVATE ${objects})
  return()
endif()

foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  parsec_prof_test_program(${name} SOURCES ${file} LIBRARIES ${objects})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
