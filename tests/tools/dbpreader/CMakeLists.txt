parsec_prof_unit_test(test_output SOURCES test_output.c LIBRARIES pp_tools)
parsec_prof_test_program(record_script SOURCES record_script.c LIBRARIES parsec_prof)
parsec_prof_test_program(read_in_shares SOURCES read_in_shares.c
                         ${PROJECT_SOURCE_DIR}/tools/dbpreader/cli/print.c LIBRARIES pp_tables)
parsec_prof_test_program(many_spans SOURCES many_spans.c LIBRARIES parsec_prof)
parsec_prof_unit_test(test_reader_interface SOURCES test_interface.c LIBRARIES dbpreader_lib)
target_compile_definitions(test_reader_interface PRIVATE
                           GOLDEN="${PROJECT_SOURCE_DIR}/tests/golden/1")
