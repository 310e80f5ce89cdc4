parsec_prof_module(print_steals print_steals.c)
