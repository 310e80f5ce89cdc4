# What hosts link: one table gives the namespaced targets of add_subdirectory(), those of
# find_package(), and the pkg-config files. Every installed path is relative, so a prefix can move.
include(CMakePackageConfigHelpers)

set(package_folder ${PROJECT_BINARY_DIR}/package)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(imports "")

# parsec_prof_publish(NAME TARGET DESCRIPTION [PARSEC_HEADERS] [REQUIRES name]
#                     [NEEDS optional-libraries...])
# PARSEC_HEADERS adds the folder of the headers that have PaRSEC's names to the include path.
# REQUIRES is a shared library of ours that its users get with it.
function(parsec_prof_publish name target description)
  cmake_parse_arguments(ARG PARSEC_HEADERS REQUIRES NEEDS ${ARGN})
  set(cflags "-I\${includedir}")
  set(headers "\${_parsec_prof_include}")
  if(ARG_PARSEC_HEADERS)
    string(APPEND cflags " ${cflags}/parsec_prof/dropin")
    string(APPEND headers ";${headers}/parsec_prof/dropin")
  endif()
  add_library(parsec_prof::${name} ALIAS ${target})
  get_target_property(type ${target} TYPE)
  set(file $<TARGET_FILE_NAME:${target}>)
  set(libs "-L\${libdir} -l$<TARGET_FILE_BASE_NAME:${target}>")
  if(type STREQUAL SHARED_LIBRARY)
    set(soname $<TARGET_SONAME_FILE_NAME:${target}>)
    set(import "_parsec_prof_shared(${name} ${file} \"${headers}\" ${soname} ${ARG_REQUIRES})")
  else()
    set(needs "")
    set(hints "")
    foreach(prefix IN LISTS ARG_NEEDS)
      if(${prefix}_FOUND)
        list(APPEND needs ${${prefix}_LIBRARIES})
        list(APPEND hints ${${prefix}_LIBRARY_DIRS})
      endif()
    endforeach()
    list(APPEND needs z)
    set(import "_parsec_prof_static(${name} ${file} \"${headers}\" \"${needs}\" \"${hints}\")")
    # The archive goes by its path: -l would pick the shared library beside it.
    list(TRANSFORM hints PREPEND -L)
    list(TRANSFORM needs PREPEND -l)
    string(JOIN " " libs "\${libdir}/${file}" ${hints} ${needs} -pthread -ldl -lm)
    install(TARGETS ${target} COMPONENT parsec_prof_development)
  endif()
  set(imports "${imports}${import}\n" PARENT_SCOPE)
  parsec_prof_package_file(library.pc.in ${name}.pc pkgconfig)
endfunction()

# Fills a template with variables and generator expressions, and installs it below the libraries.
function(parsec_prof_package_file template output destination)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${template} ${package_folder}/${output}.in @ONLY)
  file(GENERATE OUTPUT ${package_folder}/$<CONFIG>/${output} INPUT ${package_folder}/${output}.in)
  install(FILES ${package_folder}/$<CONFIG>/${output}
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/${destination} COMPONENT parsec_prof_development)
endfunction()

# As the package file does, for a parent project.
set(parsec_prof_MODULE_DIR ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/parsec_prof CACHE INTERNAL "")
add_library(parsec_prof::headers ALIAS pp_headers)
parsec_prof_publish(parsec_prof parsec_prof "The recorder and PINS")
parsec_prof_publish(parsec_prof_static parsec_prof_static "The recorder and PINS, static"
                    NEEDS HWLOC ISAL)
parsec_prof_publish(parsec_prof_stub parsec_prof_stub "The same interface, doing nothing")
parsec_prof_publish(dbpreader dbpreader_lib "The reader of traces" PARSEC_HEADERS)
parsec_prof_publish(dbpreader_static dbpreader_static "The reader of traces, static"
                    PARSEC_HEADERS NEEDS ISAL)
if(TARGET parsec_prof_dropin)
  parsec_prof_publish(parsec_prof_dropin parsec_prof_dropin "PaRSEC's tracing interface"
                      PARSEC_HEADERS)
endif()
if(TARGET parsec_prof_mpi)
  parsec_prof_publish(parsec_prof_mpi parsec_prof_mpi "MPI tracing and clock synchronisation"
                      REQUIRES parsec_prof)
endif()

parsec_prof_package_file(parsec_prof-config.cmake.in parsec_prof-config.cmake cmake/parsec_prof)
write_basic_package_version_file(${package_folder}/parsec_prof-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${package_folder}/parsec_prof-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/parsec_prof COMPONENT parsec_prof_development)
install(DIRECTORY parsec_prof/include/ TYPE INCLUDE COMPONENT parsec_prof_development)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/parsec_prof)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/parsec_prof)
