# CPack runs this on the staged files, to give each package what Debian's policy asks for.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

function(run_on_files pattern)
  file(GLOB_RECURSE files ${pattern})
  foreach(file IN LISTS files)
    execute_process(COMMAND ${ARGN} ${file} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

# Lets dpkg-shlibdeps name this package for the programs that link its libraries.
function(write_shlibs root package)
  file(GLOB_RECURSE libraries ${root}/*.so.${CPACK_PACKAGE_VERSION_MAJOR})
  list(TRANSFORM libraries REPLACE ".*/(.*)[.]so[.](.*)"
       "\\1 \\2 ${package} (>= ${CPACK_PACKAGE_VERSION})\n")
  if(libraries)
    file(WRITE ${CPACK_PARSEC_PROF_SHLIBS} ${libraries})
  endif()
endfunction()

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  set(root ${CPACK_TEMPORARY_DIRECTORY}/${component}${CPACK_PACKAGING_INSTALL_PREFIX})
  string(TOUPPER ${component} key)
  set(package ${CPACK_DEBIAN_${key}_PACKAGE_NAME})
  set(documents ${root}/share/doc/${package})
  write_shlibs(${root} ${package})
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/${package}.lintian)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/${package}.lintian
                   ${root}/share/lintian/overrides/${package} COPYONLY)
  endif()
  file(REMOVE ${root}/share/doc/parsec_prof/LICENSE)
  configure_file(${CPACK_RESOURCE_FILE_LICENSE} ${documents}/copyright COPYONLY)
  file(WRITE ${documents}/changelog
       "parsec-prof (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
       "  * Version ${CPACK_PACKAGE_VERSION}, packaged by CPack.\n\n"
       " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
  run_on_files(${documents}/changelog gzip -9n)
  run_on_files(${root}/share/man/*.[1-8] gzip -9n)
  run_on_files(${root}/*.a strip --strip-debug --enable-deterministic-archives)
endforeach()
