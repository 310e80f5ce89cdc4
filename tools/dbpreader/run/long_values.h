/* Holds a run's long information values, each once. They can differ in each of thousands of ranks,
 * as the hwloc XML does, so all but a few megabytes go to a temporary file. */
#ifndef DBP_RUN_LONG_VALUES_H
#define DBP_RUN_LONG_VALUES_H

#include "base/containers/map.h"
#include "base/storage/store.h"

/* A zeroed one is empty. */
typedef struct {
    pp_map_t heads; /* by a value's hash */
    pp_store_t store;
} long_values_t;

/* For a value of more than DBP_SHORT_VALUE bytes: sets *head to that many of them, terminated, at
 * an address which stands for the whole value. `folder` is as for pp_temp_file(). */
int dbp_long_values_add(long_values_t *values, const char *folder, const char *text, size_t length,
                        const char **head);

/* Copies the whole value. */
int dbp_long_values_read(const long_values_t *values, const char *head, char *text);

void dbp_long_values_free(long_values_t *values);

#endif
