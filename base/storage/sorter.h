/* Sorts any number of equal-sized records in bounded memory, spilling to a temporary file.
 *
 * A record starts with `key_words` int64_t, which are compared in turn, and equal keys keep the
 * order in which they were added. With no key words it is a queue. Add all records, then read.
 * Failures are negative errno values. */
#ifndef PP_BASE_STORAGE_SORTER_H
#define PP_BASE_STORAGE_SORTER_H

#include <stddef.h>
#include <stdint.h>

typedef struct pp_sorter pp_sorter_t;

/* NULL without memory. `memory` is the most that it takes, in bytes, as records come. `folder` is
 * as for pp_temp_file(), and must outlive the sorter. */
pp_sorter_t *pp_sorter_new(size_t record_size, size_t key_words, size_t memory, const char *folder);

/* NULL is ignored. */
void pp_sorter_free(pp_sorter_t *sorter);

int pp_sorter_add(pp_sorter_t *sorter, const void *record);

uint64_t pp_sorter_count(const pp_sorter_t *sorter);

/* Returns 1 with the next record, which is aligned and lasts until the next call; 0 at the end. */
int pp_sorter_next(pp_sorter_t *sorter, const void **record);

/* Makes pp_sorter_next() start again from the first record. */
void pp_sorter_rewind(pp_sorter_t *sorter);

#endif
