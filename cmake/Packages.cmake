# `cpack` makes one Debian package of each installation component that has files.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/__pycache__/" "^${PROJECT_SOURCE_DIR}/build")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
# Not CPack's /usr, since the static library knows the modules' folder by this prefix.
set(CPACK_PACKAGING_INSTALL_PREFIX ${CMAKE_INSTALL_PREFIX})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/Policy.cmake)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
# A package's maintainer is whoever builds it. The project has no address of its own.
set(CPACK_PACKAGE_CONTACT "The parsec_prof authors <no-address@parsec-prof.invalid>"
    CACHE STRING "The maintainer of the Debian packages")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CPACK_PARSEC_PROF_SHLIBS ${PROJECT_BINARY_DIR}/package/shlibs) # Policy.cmake writes it
set(CPACK_DEBIAN_PARSEC_PROF_RUNTIME_PACKAGE_CONTROL_EXTRA
    ${CPACK_PARSEC_PROF_SHLIBS} ${CMAKE_CURRENT_LIST_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_COMPONENTS_ALL "")

# parsec_prof_deb(COMPONENT NAME SECTION CONTENT [FIELD VALUE]...) describes a package.
function(parsec_prof_deb component name section content)
  set(CPACK_COMPONENTS_ALL ${CPACK_COMPONENTS_ALL} parsec_prof_${component} PARENT_SCOPE)
  string(TOUPPER CPACK_DEBIAN_parsec_prof_${component} prefix)
  set(${prefix}_DESCRIPTION "parsec_prof records what each task of a parallel program did, keeps the
trace when the job is killed, and says why a run was slow.

This package has ${content}" PARENT_SCOPE)
  set(fields NAME ${name} SECTION ${section} SOURCE parsec-prof ${ARGN})
  while(fields)
    list(POP_FRONT fields field value)
    set(${prefix}_PACKAGE_${field} ${value} PARENT_SCOPE)
  endwhile()
endfunction()

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler that task runtimes embed")
set(libraries libparsec-prof${PROJECT_VERSION_MAJOR})
set(same_libraries "${libraries} (= ${PROJECT_VERSION})")
parsec_prof_deb(runtime ${libraries} libs "the recorder, the reader, the backends and the modules."
                SUGGESTS parsec-prof)
parsec_prof_deb(development libparsec-prof-dev libdevel
                "the headers, static libraries, CMake and pkg-config files."
                DEPENDS ${same_libraries} SUGGESTS "libhwloc-dev, libisal-dev, zlib1g-dev")
parsec_prof_deb(tools parsec-prof devel "the programs, the papi module and the manual."
                DEPENDS ${same_libraries})
if(TARGET prof2h5-mpi)
  parsec_prof_deb(mpi parsec-prof-mpi devel "prof2h5-mpi, which converts traces on many nodes."
                  DEPENDS ${same_libraries})
endif()
include(CPack)
