/* Each counter of perf_event takes a descriptor on each thread, and the program's own come first.
 * One thread at a time may call the functions that count them. */
#ifndef PP_PAPI_DESCRIPTORS_H
#define PP_PAPI_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>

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
