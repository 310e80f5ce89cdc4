# PINS is part of libparsec_prof.
target_include_directories(pp_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
