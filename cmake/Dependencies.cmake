# Finds the libraries that we use. Only threads and zlib are required.
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig)

# Sets <NAME>_FOUND and makes PkgConfig::<NAME>, unless -DPARSEC_PROF_WITH_<NAME>=OFF.
macro(parsec_prof_optional name package consequence)
  option(PARSEC_PROF_WITH_${name} "Use ${package} if it is installed" ON)
  if(PARSEC_PROF_WITH_${name} AND PKG_CONFIG_FOUND)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${package})
  else()
    set(${name}_FOUND FALSE)
  endif()
  if(NOT ${name}_FOUND)
    message(STATUS "parsec_prof: without ${package}, ${consequence}")
  endif()
endmacro()

parsec_prof_optional(HWLOC hwloc>=2.1 "traces have no topology")
parsec_prof_optional(ISAL libisal "zlib does the compression, more slowly")
parsec_prof_optional(PAPI papi "the papi module is left out")
parsec_prof_optional(HDF5 hdf5>=1.10.3 "prof2h5 is left out")
