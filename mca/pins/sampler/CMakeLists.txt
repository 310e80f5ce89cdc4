parsec_prof_module(sampler perf.c sampler.c)
