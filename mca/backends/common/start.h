/* Starts PINS for a backend, which knows nothing of the program that it is loaded into. */
#ifndef PP_BACKENDS_COMMON_START_H
#define PP_BACKENDS_COMMON_START_H

#include <dlfcn.h>
#include <parsec_prof/pins.h>

/* PINS warns of its own failures and runs what it can, and exit() completes the trace. */
static inline void pp_backend_start(void)
{
    parsec_prof_pins_init(dlsym(RTLD_DEFAULT, "parsec_init") ? PARSEC_PROF_PINS_BESIDE_PARSEC : 0);
}

#endif
