parsec_prof_test_program(run_subject SOURCES subject.c LIBRARIES parsec_prof)
