# The same symbols and symbol version as libparsec_prof, so that preloading that one takes over.
target_include_directories(pp_headers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT parsec_prof_development)

add_library(parsec_prof_stub SHARED stub.c)
target_link_libraries(parsec_prof_stub PUBLIC pp_headers)
target_compile_options(parsec_prof_stub PRIVATE -fno-sanitize=all -fno-stack-protector)
target_link_options(parsec_prof_stub PRIVATE -fno-sanitize=all -nostdlib LINKER:--no-undefined)
set_target_properties(parsec_prof_stub PROPERTIES INSTALL_RPATH "")
parsec_prof_shared_library(parsec_prof_stub ${PROJECT_SOURCE_DIR}/parsec_prof/parsec_prof.map)
