# Keeps our internal names out of the programs that load or link us.

# A shared object exports just what the version script lists, and must define all of that.
function(parsec_prof_export_only target version_script)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${version_script})
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script}
                      LINKER:--no-undefined-version)
endfunction()

# Hidden visibility does nothing for an archive: its internal names would still collide with the
# host's. So this joins its members, and what they need of base/, into one object, in which those
# names can be made local.
function(parsec_prof_seal_archive target)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
  # These would link their run-time libraries in.
  list(FILTER flags EXCLUDE REGEX "^-(fsanitize|fprofile|-coverage)")
  # With link-time optimisation the result must be machine code, as objcopy knows nothing else.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    if(CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
      list(APPEND flags -flinker-output=nolto-rel)
    endif()
  else()
    if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
      list(APPEND flags ${CMAKE_C_COMPILE_OPTIONS_IPO})
    endif()
    if(CMAKE_C_COMPILER_TARGET)
      list(APPEND flags --target=${CMAKE_C_COMPILER_TARGET})
    endif()
  endif()
  add_dependencies(${target} pp_base)
  set(archive $<TARGET_FILE:${target}>)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.o)
  # A section group could be dropped for the host's copy, which our local names no longer reach.
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND ${CMAKE_C_COMPILER} ${flags} -r -nostdlib -Wl,--build-id=none -o ${object}
            -Wl,--whole-archive ${archive} -Wl,--no-whole-archive $<TARGET_FILE:pp_base>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden --remove-section=.group ${object}
    COMMAND ${CMAKE_COMMAND} -E rm ${archive}
    COMMAND ${CMAKE_AR} rcs ${archive} ${object}
    VERBATIM)
endfunction()
