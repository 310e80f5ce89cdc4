# The export command. The timeline page's sources are compiled into it.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(scripts text data palette raster search view usage tracks arrows charts hover display input
    controls report main)
list(TRANSFORM scripts REPLACE ".+" "${page}/\\0.js")
add_custom_command(OUTPUT page.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page.c -DPAGE=${page}/page.html -DSTYLE=${page}/page.css
          "-DSCRIPTS=${scripts}" -P ${page}/embed.cmake
  DEPENDS ${page}/embed.cmake ${page}/page.html ${page}/page.css ${scripts}
  VERBATIM)

add_library(pp_export OBJECT
  buffer.c command.c export.c
  events/attributes.c events/lanes.c events/moments.c events/store.c
  formats/chrome.c formats/csv.c formats/dot.c formats/extrap.c
  formats/paje.c formats/perfetto.c formats/tables.c
  html/charts.c html/content.c html/describe.c html/html.c html/plan.c
  ${CMAKE_CURRENT_BINARY_DIR}/page.c)
target_link_libraries(pp_export PUBLIC pp_tables)
target_link_libraries(parsec-prof PRIVATE pp_export)

if(OTF2_FOUND)
  target_sources(pp_export PRIVATE formats/otf2.c formats/otf2_definitions.c formats/otf2_files.c
                 formats/otf2_mpi.c formats/otf2_teams.c)
  target_link_libraries(pp_export PRIVATE PkgConfig::OTF2)
else()
  target_sources(pp_export PRIVATE formats/otf2_missing.c)
endif()
if(SQLITE_FOUND)
  target_compile_definitions(pp_export PRIVATE PP_HAVE_SQLITE)
  target_link_libraries(pp_export PRIVATE pp_sqlite)
endif()
