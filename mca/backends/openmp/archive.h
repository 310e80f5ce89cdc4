/* Keeps the places that a history has not used for long, in about a tenth of the memory that its
 * tables take. They are packed into runs that are sorted by address, and runs of like size are
 * merged, so a search looks at few. An address that several runs have counts in the newest. */
#ifndef PP_BACKENDS_OPENMP_ARCHIVE_H
#define PP_BACKENDS_OPENMP_ARCHIVE_H

#include "mca/backends/openmp/places.h"

/* A zeroed one is empty. Its weight is its number of addresses and of further tasks in groups. */
typedef struct {
    PP_ARRAY(struct archive_run) runs; /* the oldest first */
    size_t weight;
} archive_t;

/* It gets a place that lasts for the call. False stops the caller, which then fails. */
typedef bool archive_visit_t(place_t *place, void *argument);

/* All but the last function return false without memory. */

/* Adds a copy of the places that have tasks. Runs grow up to `most_weight`. */
bool archive_add(archive_t *archive, const places_t *places, size_t most_weight);

/* Gives a copy of the address's place, whose groups the caller then owns. It is not `is_used` if
 * there is none. */
bool archive_find(const archive_t *archive, uint64_t address, place_t *place);

/* Visits each address once. */
bool archive_visit(archive_t *archive, archive_visit_t *visit, void *argument);

/* Drops the oldest places as long as `kept_weight` remains, and shows each to `visit`. */
bool archive_trim(archive_t *archive, size_t kept_weight, archive_visit_t *visit, void *argument);

void archive_free(archive_t *archive);

#endif
