/* Works out the predecessors of sibling tasks from their `depend` clauses. The runtime's own
 * callback for edges is of no use: it leaves out the predecessors that have finished. */
#ifndef PP_OMPT_HISTORY_H
#define PP_OMPT_HISTORY_H

#include "contrib/ompt/places.h"

/* Successive tasks with the same access to an address are not ordered, unless it is a write. */
typedef enum {
    ACCESS_WRITE,
    ACCESS_READ,
    ACCESS_MUTEX,
    ACCESS_SET,
    ACCESS_ALL_MEMORY
} access_kind_t;

typedef struct {
    uint64_t address;
    access_kind_t kind;
} access_t;

typedef PP_ARRAY(access_t) accesses_t;

/* What the children of one task have accessed. When `recent` holds `window` addresses and tasks it
 * replaces `older`, and so the memory is bounded. An address that is used moves to `recent`. */
typedef struct {
    places_t recent, older;
    size_t window, weight;
    uint64_t all_memory; /* the last task that wrote everything, or 0 */
    bool has_waited;     /* all the tasks in `older` are known to have finished */
    bool has_forgotten;  /* a predecessor may have been left out */
} history_t;

/* NULL without memory. */
history_t *history_new(size_t window);
void history_free(history_t *history);

/* Adds a task, which is any number but 0, and lists each of its predecessors once. It may reorder
 * and merge `accesses`. False without memory. */
bool history_add(history_t *history, uint64_t task, accesses_t *accesses, predecessors_t *found);

/* Every task so far has finished, so forgetting them loses no ordering. */
static inline void history_note_wait(history_t *history)
{
    if (history)
        history->has_waited = true;
}

#endif
