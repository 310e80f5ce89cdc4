parsec_prof_module(roctx roctx.c)
