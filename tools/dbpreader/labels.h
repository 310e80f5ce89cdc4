/* The words that every tool's output uses for roles, states, kinds of link and counts. */
#ifndef PP_TOOLS_DBPREADER_LABELS_H
#define PP_TOOLS_DBPREADER_LABELS_H

#include <parsec_prof/record.h>
#include <parsec_prof/type.h>

/* What follows a noun that is counted. */
static inline const char *pp_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static inline const char *pp_role_name(parsec_prof_role_t role)
{
    static const char *const names[] = {"none",          "task",     "region",   "runtime", "wait",
                                        "communication", "transfer", "resource", "counters"};
    return names[role < sizeof names / sizeof *names ? role : 0];
}

static inline const char *pp_stream_role_name(parsec_prof_stream_role_t role)
{
    static const char *const names[] = {"worker", "communication", "device"};
    return names[role < sizeof names / sizeof *names ? role : 0];
}

/* For bit number `bit` of a span's state; NULL after the last. */
static inline const char *pp_span_state_name(size_t bit)
{
    static const char *const names[] = {"resumed", "suspended", "crosses_gap", "stalled"};
    return bit < sizeof names / sizeof *names ? names[bit] : NULL;
}

static inline const char *pp_link_kind_name(parsec_prof_link_kind_t kind)
{
    static const char *const names[] = {"dependency", "spawn", "message"};
    return names[kind < sizeof names / sizeof *names ? kind : 0];
}

#endif
