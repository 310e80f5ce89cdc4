parsec_prof_unit_test(test_packed SOURCES test_packed.c LIBRARIES pp_tables)
