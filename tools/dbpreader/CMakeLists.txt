add_library(dbp_headers INTERFACE)
target_include_directories(dbp_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_link_libraries(dbp_headers INTERFACE pp_headers)

# The library's code. native/ and compat/ add their sources to it.
add_library(dbp_objects OBJECT roles.c)
target_link_libraries(dbp_objects PUBLIC dbp_headers pp_format)
parsec_prof_add_folders(native compat)

add_library(dbpreader_lib SHARED)
add_library(dbpreader_static STATIC)
foreach(library dbpreader_lib dbpreader_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME dbpreader)
  target_link_libraries(${library} PRIVATE dbp_objects pp_containers pp_format PUBLIC dbp_headers)
endforeach()
parsec_prof_shared_library(dbpreader_lib ${CMAKE_CURRENT_SOURCE_DIR}/dbpreader.map)
install(DIRECTORY include/ TYPE INCLUDE)
