/* The open spans of a rank. An end closes the newest begin of its identity on its own stream, and
 * failing that the oldest on another. Most often that is the newest span of the stream; the others
 * are found through maps, which spans enter only once such a search is needed. */
#ifndef DBP_PASS_PAIRING_H
#define DBP_PASS_PAIRING_H

#include "base/containers/map.h"
#include "tools/dbpreader/pass/window.h"

/* With many open spans the maps outgrow the cache, so they are fetched this many spans ahead. */
enum { PAIRING_LOOKAHEAD = 8 };

typedef struct {
    uint64_t id;
    int32_t type, taskpool;
} identity_t;

typedef struct {
    entry_t *newest;
    bool is_listed; /* in `unindexed` */
} open_stack_t;

typedef struct {
    open_stack_t *stacks;
    uint32_t *unindexed; /* the streams that may have spans which are not in the maps */
    size_t nb_unindexed, nb_open;
    pp_map_t by_identity, by_both;
    PP_ARRAY(entry_t *) batch;
} pairing_t;

int dbp_pairing_open(pairing_t *pairing, size_t nb_streams);
void dbp_pairing_close(pairing_t *pairing);

int dbp_pairing_search(pairing_t *pairing, uint32_t stream, identity_t identity, entry_t **found);
void dbp_pairing_unindex(pairing_t *pairing, entry_t *entry);

static inline bool dbp_entry_is(const entry_t *entry, identity_t identity)
{
    return entry && entry->item.span.id == identity.id && entry->item.span.type == identity.type &&
           entry->item.span.taskpool == identity.taskpool;
}

/* The caller holds the span until it removes it. */
static inline void dbp_pairing_add(pairing_t *pairing, uint32_t stream, entry_t *entry)
{
    open_stack_t *stack = &pairing->stacks[stream];
    entry->is_open = true;
    entry->lists[BY_STREAM].older = stack->newest;
    entry->lists[BY_STREAM].newer = NULL;
    if (stack->newest)
        stack->newest->lists[BY_STREAM].newer = entry;
    stack->newest = entry;
    if (!stack->is_listed) {
        stack->is_listed = true;
        pairing->unindexed[pairing->nb_unindexed++] = stream;
    }
    pairing->nb_open++;
}

/* Sets *found to the span that an end on `stream` would close, or NULL. */
static inline int dbp_pairing_find(pairing_t *pairing, uint32_t stream, identity_t identity,
                                   entry_t **found)
{
    *found = pairing->stacks[stream].newest;
    return dbp_entry_is(*found, identity) ? 0
                                          : dbp_pairing_search(pairing, stream, identity, found);
}

static inline void dbp_pairing_remove(pairing_t *pairing, entry_t *entry)
{
    entry_t *older = entry->lists[BY_STREAM].older, *newer = entry->lists[BY_STREAM].newer;
    if (older)
        older->lists[BY_STREAM].newer = newer;
    if (newer)
        newer->lists[BY_STREAM].older = older;
    else
        pairing->stacks[entry->item.span.stream].newest = older;
    if (entry->is_indexed)
        dbp_pairing_unindex(pairing, entry);
    entry->is_open = false;
    pairing->nb_open--;
}

#endif
