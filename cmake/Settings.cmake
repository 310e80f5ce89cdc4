# Compiler settings and folders that every target shares.
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/Symbols.cmake)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# What a parent project sets for its own targets. Ours are loaded by name, and reuse static names.
foreach(config DEBUG MINSIZEREL RELEASE RELWITHDEBINFO)
  set(CMAKE_${config}_POSTFIX "")
endforeach()
set(CMAKE_UNITY_BUILD OFF)

# The build tree has the shape of an installation, so one rule finds libraries and modules in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(PREPEND CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/${bin_to_lib}")
# The other components are in Packages.cmake.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME parsec_prof_tools)

# Private headers are included by their path from the root, which shows which way includes point.
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(PARSEC_PROF_WERROR)
  add_compile_options(-Werror)
endif()
if(PARSEC_PROF_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "PARSEC_PROF_FUZZ needs Clang: configure a new folder with CC=clang CXX=clang++")
  endif()
  set(PARSEC_PROF_SANITIZE fuzzer-no-link,address,undefined)
endif()
if(PARSEC_PROF_SANITIZE)
  add_compile_options(-fsanitize=${PARSEC_PROF_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PARSEC_PROF_SANITIZE})
endif()

# Gives a shared library its version, and exports just what the version script lists.
function(parsec_prof_shared_library target version_script)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})
  parsec_prof_export_only(${target} ${version_script})
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  install(TARGETS ${target} LIBRARY COMPONENT parsec_prof_runtime
          NAMELINK_COMPONENT parsec_prof_development)
endfunction()

# Adds every folder that matches one of the globs and has a CMakeLists.txt.
function(parsec_prof_add_folders)
  foreach(glob IN LISTS ARGN)
    file(GLOB files CONFIGURE_DEPENDS ${glob}/CMakeLists.txt)
    foreach(file IN LISTS files)
      get_filename_component(folder ${file} DIRECTORY)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()
