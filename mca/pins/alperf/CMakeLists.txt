parsec_prof_module(alperf alperf.c)
