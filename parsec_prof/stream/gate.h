/* The gate says which kinds of record may be made now. Functions need PP_LOCK_DEFINITIONS. */
#ifndef PP_STREAM_GATE_H
#define PP_STREAM_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* The largest page that the processor can have. */
#if defined(__x86_64__)
#define PP_MAX_PAGE 4096
#else
#define PP_MAX_PAGE 65536
#endif

/* On a page of its own, which the kernel wipes in a child, even one made without fork(). */
typedef struct {
    _Alignas(PP_MAX_PAGE) uint32_t kinds; /* a bit for each pp_kind_t; 0 outside a trace */
    uint32_t trace;                       /* counts the openings */
} pp_gate_t;

extern pp_gate_t pp_gate __attribute__((visibility("hidden")));

/* A forked child's trace `is_inherited` if an event starts it. The region of that event goes on. */
void pp_gate_open(bool is_inherited);
void pp_gate_close(void);
/* In a forked child. If it `may_open`, events still reach the slow path, which can start a trace.
 */
void pp_gate_forget(bool may_open);
void pp_gate_stop_waiting(void);
extern bool pp_gate_may_open __attribute__((visibility("hidden")));

/* Regions are on until the first of them finds nobody listening, and for good once a trace or a
 * module has started. Wanting them again starts an epoch, in which throttled scopes ask the library
 * anew whether they are only to be counted. These need no lock. */
void pp_gate_want_regions(void);
void pp_gate_doubt_regions(void);
bool pp_gate_had_listeners(void);
extern bool pp_regions_were_off __attribute__((visibility("hidden")));

/* Counts an event that a pause kept out, from a thread that has no stream. It needs no lock. */
void pp_gate_skip(void);

#endif
