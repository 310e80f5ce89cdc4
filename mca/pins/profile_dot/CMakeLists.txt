parsec_prof_module(profile_dot profile_dot.c)
