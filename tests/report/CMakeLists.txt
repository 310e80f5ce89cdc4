parsec_prof_test_program(report_player SOURCES player.c LIBRARIES parsec_prof)
parsec_prof_test_program(report_bottleneck LIBRARIES parsec_prof
  SOURCES bottleneck.c ${PROJECT_SOURCE_DIR}/contrib/examples/cholesky/pool.c)
add_dependencies(report_bottleneck pins_modules)
parsec_prof_test_program(report_fibonacci SOURCES fibonacci.c LIBRARIES parsec_prof)
parsec_prof_test_program(report_paths SOURCES paths.c LIBRARIES pp_analysis)
parsec_prof_unit_test(test_report_parts SOURCES test_parts.c LIBRARIES pp_analysis)
