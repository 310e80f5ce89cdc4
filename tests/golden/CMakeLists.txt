# Makes the files of a new format version: see README.md.
parsec_prof_test_program(golden_host SOURCES golden_host.c LIBRARIES parsec_prof)
