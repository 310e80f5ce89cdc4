/* Where counters come from. PAPI is the rule. But it refuses even software counters on a processor
 * that is newer than itself, and containers often forbid perf_event_open(), so the commonest
 * counters can also be had without it. */
#ifndef PP_PAPI_SOURCE_H
#define PP_PAPI_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PP_MAX_COUNTERS = 64, PP_NB_SOURCES = 3 };

/* A group is a zeroed block of `group_size` bytes, that counts for the thread which adds to it.
 * Functions that return text return NULL on success, and else the reason. Only `read` may run on
 * several threads at once. `start` and `close` may be NULL. */
typedef struct {
    const char *name;
    size_t group_size;
    const char *(*add)(void *group, const char *counter);
    const char *(*start)(void *group);
    /* Gives the values in the order in which they were added. It sets the bit of each one that has
     * stood still for some of the thread's time since the last read. */
    bool (*read)(void *group, int64_t *values, uint64_t *partial);
    void (*close)(void *group); /* on any thread */
} pp_source_t;

extern const pp_source_t pp_source_papi, pp_source_kernel, pp_source_usage;

/* Whether PAPI was in the process before this module. */
bool pp_host_has_papi(void);

/* ---- core_kinds.c ----
 *
 * A processor with several kinds of core has a PMU for each, and a hardware counter that is opened
 * on one stands still while its thread runs on another. */

enum { PP_MAX_CORE_KINDS = 4 };

typedef struct {
    uint32_t pmus[PP_MAX_CORE_KINDS]; /* their types, for perf_event_open() */
    size_t count;                     /* 0 where all cores are alike */
} pp_core_kinds_t;

/* One thread at a time may call it. */
const pp_core_kinds_t *pp_core_kinds(void);

/* ---- descriptors.c ----
 *
 * Each counter of perf_event takes a descriptor on each thread, and the program's own come first.
 * One thread at a time may call the functions that count them. */

/* The reason that a source gives when it may open no more. Callers compare its address. */
extern const char pp_descriptors_are_short[];

/* Returns whether the program can spare that many more, and if so counts them as ours. */
bool pp_descriptors_take(int count);
void pp_descriptors_give_back(int count);

/* Moves a descriptor above the soft limit, where it costs the program nothing. If the hard limit
 * leaves no room there, it is closed, and the result is -1. */
int pp_descriptor_move_above_limit(int fd);

/* The number that the next descriptor will get, or -1. */
int pp_descriptor_next(void);

/* The kernel's id of the counter behind a descriptor, or 0 if it is no counter. A program that
 * closes all descriptors gets our numbers for its own files, which we must not read or close. */
uint64_t pp_descriptor_counter_id(int fd);

#endif
