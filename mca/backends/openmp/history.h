/* Works out the predecessors of sibling tasks from their `depend` clauses. The runtime's own
 * callback for edges is of no use: it leaves out the predecessors that have finished.
 *
 * At each address, a task joins the last group and follows the one before, or follows the last and
 * starts a new one. What most accesses come to is inline. */
#ifndef PP_BACKENDS_OPENMP_HISTORY_H
#define PP_BACKENDS_OPENMP_HISTORY_H

#include "base/containers/map.h"
#include "mca/backends/openmp/archive.h"

/* Successive tasks with the same access to an address are not ordered, unless it is a write. */
typedef enum {
    ACCESS_WRITE,
    ACCESS_READ,
    ACCESS_MUTEX,
    ACCESS_SET,
    ACCESS_ALL_MEMORY
} access_kind_t;

/* What the children of one task have accessed. When a generation of addresses and readers has been
 * added to `recent`, it replaces `older`, which goes to the archive. That forgets what lies beyond
 * `window`, and so the memory is bounded. An address that is used moves to `recent`. */
typedef struct {
    places_t recent, older;
    archive_t archive;
    predecessors_t found;     /* those of the task that was added last */
    predecessors_t retracted; /* from `found`, by later items of that task's list */
    size_t window, generation;
    size_t weight;       /* what has been added to `recent` */
    uint64_t all_memory; /* the last task that wrote everything, or 0 */
    pp_map_t forgotten;  /* for each block of addresses, the range of those that were forgotten */
    bool is_forgotten_unknown; /* there were too many blocks, so any address may have been */
    bool has_forgotten;        /* a predecessor may have been left out */
} history_t;

/* NULL without memory. */
history_t *history_new(size_t window);
void history_free(history_t *history);

/* For the functions below. The last is false without memory. */
void history_age(history_t *history) __attribute__((cold));
void history_sift(history_t *history);
bool history_access_fully(history_t *history, uint64_t task, uint64_t address, access_kind_t kind);

/* A task is added by this, history_access() for each item of its list, and history_end_task(). */
static inline void history_begin_task(history_t *history)
{
    history->found.count = 0;
    if (pp_unlikely(history->weight >= history->generation))
        history_age(history);
}

/* `task` is any number but 0. False without memory. */
__attribute__((always_inline)) static inline bool
history_access(history_t *history, uint64_t task, uint64_t address, access_kind_t kind)
{
    predecessors_t *found = &history->found;
    if (pp_unlikely(!history->recent.count) || pp_unlikely(found->count == found->capacity) ||
        kind == ACCESS_ALL_MEMORY)
        return history_access_fully(history, task, address, kind);
    place_t *place = places_find(&history->recent, address);
    predecessors_t *others = place->last.others;
    uint64_t newest = place->last.newest;
    if (pp_unlikely(!place->is_used) || pp_unlikely(newest == task) ||
        pp_unlikely(place->before.others))
        return history_access_fully(history, task, address, kind);
    if (kind != ACCESS_WRITE && kind == place->kind) {
        if (pp_unlikely(!others) || pp_unlikely(others->count == others->capacity))
            return history_access_fully(history, task, address, kind);
        others->items[others->count++] = newest;
        history->weight++;
    } else {
        if (pp_unlikely(others))
            return history_access_fully(history, task, address, kind);
        place->before.newest = newest;
        place->kind = kind;
    }
    place->last.newest = task;
    if (place->before.newest)
        found->items[found->count++] = place->before.newest;
    return true;
}

/* Leaves each of the task's predecessors in `found` once. Whatever is retracted is also replaced,
 * so a single one needs no sifting. */
static inline void history_end_task(history_t *history)
{
    if (history->found.count > 1)
        history_sift(history);
}

#endif
