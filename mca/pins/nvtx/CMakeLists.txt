parsec_prof_module(nvtx injection.c nvtx.c)
