parsec_prof_module(nvtx nvtx.c)
