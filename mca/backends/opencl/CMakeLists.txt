# The OpenCL backend. It needs OpenCL's headers, and links no loader itself.
if(NOT OPENCL_FOUND)
  return()
endif()

parsec_prof_backend(opencl backend.c calls.c objects.c queues.c)
target_link_libraries(parsec_prof_opencl PRIVATE pp_call_sites)
target_include_directories(parsec_prof_opencl SYSTEM PRIVATE ${PARSEC_PROF_OPENCL_INCLUDE})
