/* What the drop-in recorder and the reader agree on. */
#ifndef PP_DICTIONARY_PARSEC_NAMES_H
#define PP_DICTIONARY_PARSEC_NAMES_H

/* The information key for CLOCK_MONOTONIC at parsec_profiling_start(), in nanoseconds. */
#define PP_PARSEC_TIME_ZERO "start_monotonic_ns"

#endif
