/* How much of a run one attempt at the page shows. Attempts grow coarser until the page fits. */
#ifndef PARSEC_PROF_EXPORT_PLAN_H
#define PARSEC_PROF_EXPORT_PLAN_H

#include "tools/parsec-prof/export/events/store.h"

typedef enum {
    DETAIL_FULL,  /* every span with its attributes, and the links */
    DETAIL_BARE,  /* every span, but attributes only for notable ones */
    DETAIL_BINNED /* notable spans, and the others summed up per bin of time */
} detail_t;

/* A track's lines: the nesting depths of lane 0, the other lanes, and the marks. */
enum { LEVEL_FIRST_LANE = 16, LEVEL_MARKS = 48 };

/* One stream, or several of one role where a run has too many to show. */
typedef struct {
    uint32_t first_stream, nb_streams, nb_workers;
    uint32_t group;
    uint32_t first_line, nb_depths, nb_lanes; /* the lanes after lane 0 */
    bool has_marks;
} track_t;

typedef struct {
    export_t *export;
    detail_t detail;
    unsigned shrink; /* how often the limits have been halved */
    int64_t origin, duration;
    int64_t bin;
    uint32_t nb_bins, nb_lines;
    uint32_t ranks_per_group;
    bool shows_paths;
    PP_ARRAY(track_t) tracks;
    uint32_t *track_of_stream;
    PP_ARRAY(uint32_t) types; /* those that have a name; the number after them is for the rest */
    uint32_t *number_of_type;
    uint32_t nb_keys;
} plan_t;

/* Attempts count from 0. False if this one stands no chance. */
bool plan_make(plan_t *plan, export_t *export, unsigned attempt);
void plan_free(plan_t *plan);

/* A limit, as this attempt has it. */
size_t plan_limit(const plan_t *plan, size_t first_limit);

/* A time counted from the origin, and kept within what the page's numbers hold exactly. */
int64_t plan_time(const plan_t *plan, int64_t time);

/* The bin of a time that counts from the origin, or the nearest one. */
uint32_t plan_bin(int64_t time, int64_t bin, uint32_t nb_bins);

const track_t *plan_track(const plan_t *plan, const event_t *event);

/* The position of an event among its track's lines, and the level that a position stands for. */
uint32_t track_line(const track_t *track, const event_t *event);
uint32_t track_level(const track_t *track, uint32_t line);

#endif
