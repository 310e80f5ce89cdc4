parsec_prof_module(sampler sampler.c)
