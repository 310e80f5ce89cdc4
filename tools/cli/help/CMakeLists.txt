# Each text here is the --help and the man page of one program or command.
include(Pages.cmake)

set(texts "")
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.txt)
list(REMOVE_ITEM files CMakeLists.txt)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE "parsec-prof-" "parsec-prof " command ${name})
  parsec_prof_read_help(${name} text)

  parsec_prof_help_string("${text}" string)
  string(APPEND texts "{\"${command}\", ${string}},\n")

  set(path ${PROJECT_BINARY_DIR}/share/man/man1/${name}.1)
  parsec_prof_man_page(${name} "${text}" page)
  file(WRITE ${path} "${page}")
  string(REGEX MATCH "[^ ]+" program "${command}")
  set(component parsec_prof_tools)
  if(name STREQUAL prof2h5-mpi)
    set(component parsec_prof_mpi)
  endif()
  install(FILES $<$<TARGET_EXISTS:${program}>:${path}> DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT ${component})
endforeach()
configure_file(texts.inc.in texts.inc @ONLY)
