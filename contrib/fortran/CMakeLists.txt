# A compiled module suits one compiler only, so programs compile this source with their own.
install(FILES parsec_prof.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/parsec_prof
        COMPONENT parsec_prof_development)
