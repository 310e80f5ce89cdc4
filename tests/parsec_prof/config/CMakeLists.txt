foreach(topic sources values file launcher)
  parsec_prof_unit_test(config_${topic} SOURCES test_${topic}.c fixture.c
                        LIBRARIES pp_recorder pp_format)
endforeach()
parsec_prof_unit_test(config_beside_parsec SOURCES test_beside_parsec.c fixture.c
                      LIBRARIES parsec_prof)
parsec_prof_unit_test(config_no_memory SOURCES test_no_memory.c fixture.c
                      LIBRARIES pp_recorder pp_format)
target_link_options(config_no_memory PRIVATE LINKER:--wrap=malloc,--wrap=realloc)
parsec_prof_unit_test(config_fields SOURCES test_fields.c LIBRARIES pp_format)
parsec_prof_unit_test(config_text SOURCES test_text.c LIBRARIES pp_format)
parsec_prof_test_program(print_config SOURCES print_config.c LIBRARIES pp_recorder pp_format)
