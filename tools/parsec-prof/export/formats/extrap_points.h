/* The arguments of an export for Extra-P: points such as "n=100,p=4", each before its traces. */
#ifndef PARSEC_PROF_EXTRAP_POINTS_H
#define PARSEC_PROF_EXTRAP_POINTS_H

#include "base/containers/names.h"

enum { MAX_PARAMETERS = 4 }; /* Extra-P's limit */

typedef struct {
    double values[MAX_PARAMETERS];
} point_t;

typedef struct {
    point_t point;
    char **paths;
    size_t count;
} point_group_t;

typedef struct {
    pp_names_t parameters;
    PP_ARRAY(point_group_t) groups;
    bool counts_ranks; /* no point was given, so the parameter is each run's number of ranks */
} points_t;

/* `points` starts zeroed. Returns PP_EXIT_DONE, or the exit code after a message. */
int points_read(points_t *points, int count, char **words);
void points_free(points_t *points);

int point_compare(const point_t *a, const point_t *b);

#endif
