# The OpenCL backend. It needs OpenCL's headers, and links no loader itself.
if(NOT OPENCL_FOUND)
  return()
endif()

add_library(parsec_prof_opencl SHARED calls.c driver.c host.c layer.c objects.c queues.c)
target_include_directories(parsec_prof_opencl SYSTEM PRIVATE ${PARSEC_PROF_OPENCL_INCLUDE})
target_link_libraries(parsec_prof_opencl PRIVATE parsec_prof pp_module_support)
# The driver's callbacks and an exit handler point into it.
target_link_options(parsec_prof_opencl PRIVATE LINKER:-z,nodelete)
parsec_prof_shared_library(parsec_prof_opencl ${CMAKE_CURRENT_SOURCE_DIR}/opencl.map)
