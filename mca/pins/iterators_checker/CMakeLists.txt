parsec_prof_module(iterators_checker iterators_checker.c graph.c)
