parsec_prof_unit_test(test_containers SOURCES test_containers.c LIBRARIES pp_base)
parsec_prof_unit_test(test_text SOURCES test_text.c LIBRARIES pp_tools)
