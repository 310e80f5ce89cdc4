add_library(dropin_headers INTERFACE)
target_include_directories(dropin_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)

parsec_prof_backend(dropin
  dependencies.c events.c identities.c information.c keywords.c lifecycle.c parameters.c
  state.c streams.c
  ${PROJECT_SOURCE_DIR}/parsec_prof/config/launcher.c
  ${PROJECT_SOURCE_DIR}/parsec_prof/dictionary/parsec_names.c)
target_link_libraries(parsec_prof_dropin PUBLIC dropin_headers)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/parsec_prof/dropin
        COMPONENT parsec_prof_development)
