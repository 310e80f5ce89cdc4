add_library(pp_headers INTERFACE)
target_include_directories(pp_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)

# What the recorder shares with the tools.
add_library(pp_format OBJECT dictionary/fields.c util/text.c)
target_link_libraries(pp_format PUBLIC pp_headers ZLIB::ZLIB)
if(ISAL_FOUND)
  target_sources(pp_format PRIVATE format/codec_isal.c)
  target_link_libraries(pp_format PUBLIC PkgConfig::ISAL)
else()
  target_sources(pp_format PRIVATE format/codec_zlib.c)
endif()
