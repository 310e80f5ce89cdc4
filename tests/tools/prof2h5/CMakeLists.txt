if(NOT TARGET pp_prof2h5)
  return()
endif()
parsec_prof_test_program(every_record SOURCES every_record.c LIBRARIES parsec_prof)
