# Each text here is the --help of one program or command, and help2man makes its man page. A text
# starts with its usage lines and a one-line summary.

# Reads NAME.txt. {{OTHER}} stands for OTHER.txt, and {{summary OTHER}} for its summary.
function(parsec_prof_read_help name result)
  file(READ ${name}.txt text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.txt)
  while(text MATCHES "{{(summary )?([^}]+)}}")
    set(mark "${CMAKE_MATCH_0}")
    parsec_prof_read_help(${CMAKE_MATCH_2} part)
    if(mark MATCHES "^{{summary ")
      parsec_prof_help_summary("${part}" part)
    endif()
    string(REGEX REPLACE "\n$" "" part "${part}")
    string(REPLACE "${mark}" "${part}" text "${text}")
  endwhile()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# The summary, with no capital and no full stop.
function(parsec_prof_help_summary text result)
  if(NOT text MATCHES "^Usage: [^\n]+\n( [^\n]+\n)*\n([A-Z])([^\n]+)\\.\n")
    message(FATAL_ERROR "A help text starts with its usage and a one-line summary, unlike\n${text}")
  endif()
  string(TOLOWER ${CMAKE_MATCH_2} initial)
  set(${result} "${initial}${CMAKE_MATCH_3}" PARENT_SCOPE)
endfunction()

# help2man runs sed on the text, and not the program, so cross builds have the pages too.
function(parsec_prof_man_page name text)
  parsec_prof_help_summary("${text}" summary)
  configure_file(page.h2m.in ${name}.h2m @ONLY)
  file(CONFIGURE OUTPUT ${name}.help CONTENT "@text@" @ONLY)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/help2man.sed)
  set(page ${PROJECT_BINARY_DIR}/share/man/man1/${name}.1)
  add_custom_command(OUTPUT ${page} VERBATIM
    COMMAND ${PARSEC_PROF_HELP2MAN} --no-info --include=${name}.h2m --output=${page}
            "--source=parsec_prof ${PROJECT_VERSION}" --version-string=${PROJECT_VERSION}
            "--help-option=-f '${script}' ${name}.help" sed
    DEPENDS ${script} ${CMAKE_CURRENT_BINARY_DIR}/${name}.h2m
            ${CMAKE_CURRENT_BINARY_DIR}/${name}.help)
  set(pages ${pages} ${page} PARENT_SCOPE)

  string(REGEX REPLACE "^Usage: ([^ ]+).*" "\\1" program "${text}")
  set(component parsec_prof_tools)
  if(program MATCHES "-mpi$")
    set(component parsec_prof_mpi)
  endif()
  install(FILES $<$<TARGET_EXISTS:${program}>:${page}> DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT ${component})
endfunction()

set(texts "")
set(pages "")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man1)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.txt)
list(REMOVE_ITEM files CMakeLists.txt)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  parsec_prof_read_help(${name} text)
  if(HELP2MAN_FOUND)
    parsec_prof_man_page(${name} "${text}")
  endif()
  string(REPLACE "parsec-prof-" "parsec-prof " command ${name})
  string(REGEX REPLACE "[\\\"]" "\\\\\\0" text "${text}")
  string(REPLACE "\n" "\\n" text "${text}")
  string(APPEND texts "{\"${command}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT texts.inc CONTENT "@texts@" @ONLY)
add_custom_target(pp_man_pages ALL DEPENDS ${pages})
