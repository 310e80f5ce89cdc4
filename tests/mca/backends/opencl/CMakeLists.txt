parsec_prof_unit_test(test_device_clock SOURCES test_device_clock.c)

find_library(PARSEC_PROF_OPENCL_LIBRARY OpenCL)
if(TARGET parsec_prof_opencl AND PARSEC_PROF_OPENCL_LIBRARY)
  parsec_prof_test_program(opencl_host SOURCES host.c LIBRARIES ${PARSEC_PROF_OPENCL_LIBRARY})
  add_library(opencl_plugin MODULE host.c)
  target_link_libraries(opencl_plugin PRIVATE ${PARSEC_PROF_OPENCL_LIBRARY} Threads::Threads)
  set_target_properties(opencl_plugin PROPERTIES C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  foreach(target opencl_host opencl_plugin)
    target_include_directories(${target} SYSTEM PRIVATE ${PARSEC_PROF_OPENCL_INCLUDE})
  endforeach()
endif()
