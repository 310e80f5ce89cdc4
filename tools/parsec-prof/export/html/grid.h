/* Sums up spans per line of the page and bin of time: how many began, and which types took it. */
#ifndef PARSEC_PROF_EXPORT_GRID_H
#define PARSEC_PROF_EXPORT_GRID_H

#include "tools/parsec-prof/export/html/plan.h"
#include "tools/parsec-prof/export/html/records.h"

typedef struct grid grid_t;

/* NULL without memory. */
grid_t *grid_new(const plan_t *plan);

/* Takes a span or a mark. */
void grid_add(grid_t *grid, const event_t *event);

void grid_write(const grid_t *grid, records_t *records);

/* NULL is ignored. */
void grid_free(grid_t *grid);

#endif
