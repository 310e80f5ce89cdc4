parsec_prof_test_program(export_scene SOURCES scene.c LIBRARIES parsec_prof)
parsec_prof_unit_test(test_export_lanes LIBRARIES pp_tables
  SOURCES test_lanes.c ${PROJECT_SOURCE_DIR}/tools/parsec-prof/export/events/lanes.c)
