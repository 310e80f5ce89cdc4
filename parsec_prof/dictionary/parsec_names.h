/* What the drop-in recorder and the reader agree on: what PaRSEC's names say, and one of ours. */
#ifndef PP_DICTIONARY_PARSEC_NAMES_H
#define PP_DICTIONARY_PARSEC_NAMES_H

#include <parsec_prof/stream.h>
#include <parsec_prof/type.h>

/* The information key for CLOCK_MONOTONIC at parsec_profiling_start(), in nanoseconds. */
#define PP_PARSEC_TIME_ZERO "start_monotonic_ns"

/* `fields` is the type's field string. */
parsec_prof_role_t pp_parsec_type_role(const char *name, const char *fields);

parsec_prof_stream_role_t pp_parsec_stream_role(const char *description);

#endif
