/* What the drop-in recorder and the reader agree on: what PaRSEC's names say, and a few of ours. */
#ifndef PP_DICTIONARY_PARSEC_NAMES_H
#define PP_DICTIONARY_PARSEC_NAMES_H

#include <parsec_prof/stream.h>
#include <parsec_prof/type.h>
#include <stdbool.h>

/* The information key for CLOCK_MONOTONIC at parsec_profiling_start(), in nanoseconds. */
#define PP_PARSEC_TIME_ZERO "start_monotonic_ns"

/* After its name, this makes the name of the type that stands in links for a class without spans.
 */
#define PP_PARSEC_UNTRACED " (not traced)"

/* A flag of a task's begin: its payload is a copy of what the end will carry, and counts only if
 * the end never comes. */
#define PP_PARSEC_EARLY_PAYLOAD 0x4000

/* Release 3.0 records DTD's flushes under this type, which has no fields. Its graphs put "parsec_"
 * before the name. */
#define PP_PARSEC_FLUSH "dtd_data_flush"

/* Whether a field string starts as that of PaRSEC's tasks does, from 3.0 on or before. */
bool pp_parsec_has_task_fields(const char *fields);

/* `fields` is the type's field string. */
parsec_prof_role_t pp_parsec_type_role(const char *name, const char *fields);

parsec_prof_stream_role_t pp_parsec_stream_role(const char *description);

#endif
