# The run command.
target_sources(parsec-prof PRIVATE
  child.c command_run.c environment.c explain.c job.c options.c outcome.c summary.c
  ${PROJECT_SOURCE_DIR}/parsec_prof/config/launcher.c
  ${PROJECT_SOURCE_DIR}/parsec_prof/folder/listing.c
  ${PROJECT_SOURCE_DIR}/parsec_prof/folder/lock.c)
target_link_libraries(parsec-prof PRIVATE pp_format pp_tools PkgConfig::LIBELF ${CMAKE_DL_LIBS})

# The shim runs before every other constructor, the sanitizers' included.
add_library(parsec_prof_scout MODULE shim/detect.c shim/exit.c shim/fork.c
            ${PROJECT_SOURCE_DIR}/base/symbols/objects.c)
target_compile_options(parsec_prof_scout PRIVATE -fno-sanitize=all)
target_link_options(parsec_prof_scout PRIVATE -fno-sanitize=all -static-libgcc LINKER:-z,initfirst
                    LINKER:-z,now)
target_link_libraries(parsec_prof_scout PRIVATE pp_headers Threads::Threads ${CMAKE_DL_LIBS})
parsec_prof_export_only(parsec_prof_scout ${CMAKE_CURRENT_SOURCE_DIR}/shim/exports.map)
install(TARGETS parsec_prof_scout DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(parsec-prof parsec_prof_scout backends)
