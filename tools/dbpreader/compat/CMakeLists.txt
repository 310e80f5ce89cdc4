target_sources(dbp_objects PRIVATE accessors.c definitions.c events.c iterator.c problems.c
               reader.c store.c)
target_include_directories(dbp_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_link_libraries(dbp_objects PUBLIC Threads::Threads)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/parsec_prof/dropin
        COMPONENT parsec_prof_development)
