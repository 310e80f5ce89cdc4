/* The maps of open spans. Each value is a list, oldest first; a span enters them at most once. Only
 * spans that share their identity need the map by stream. */
#include "tools/dbpreader/pass/pairing.h"

#include <errno.h>

typedef struct {
    entry_t *oldest, *newest;
} list_t;

/* The map by identity alone uses the start of it. */
typedef struct {
    identity_t identity;
    int64_t stream;
} map_key_t;

int dbp_pairing_open(pairing_t *pairing, size_t nb_streams)
{
    *pairing = (pairing_t){.stacks = calloc(nb_streams + 1, sizeof *pairing->stacks),
                           .unindexed = calloc(nb_streams + 1, sizeof *pairing->unindexed),
                           .by_identity = PP_MAP(identity_t, list_t),
                           .by_both = PP_MAP(map_key_t, list_t)};
    return pairing->stacks && pairing->unindexed ? 0 : -ENOMEM;
}

void dbp_pairing_close(pairing_t *pairing)
{
    free(pairing->stacks);
    free(pairing->unindexed);
    pp_map_free(&pairing->by_identity);
    pp_map_free(&pairing->by_both);
    pp_array_free(&pairing->batch);
}

static map_key_t key_of(const entry_t *entry)
{
    const dbp_span_t *span = &entry->item.span;
    return (map_key_t){{span->id, span->type, span->taskpool}, span->stream};
}

static bool enlist(pp_map_t *map, int which, entry_t *entry)
{
    map_key_t key = key_of(entry);
    list_t *list = pp_map_put(map, &key, NULL);
    if (!list)
        return false;
    entry->lists[which].older = list->newest;
    entry->lists[which].newer = NULL;
    *(list->newest ? &list->newest->lists[which].newer : &list->oldest) = entry;
    list->newest = entry;
    return true;
}

static bool enlist_twin(pairing_t *pairing, entry_t *entry)
{
    entry->has_twin = entry->has_twin || enlist(&pairing->by_both, BY_BOTH, entry);
    return entry->has_twin;
}

static bool index_one(pairing_t *pairing, entry_t *entry)
{
    entry->has_twin = false;
    if (!(entry->is_indexed = enlist(&pairing->by_identity, BY_IDENTITY, entry)))
        return false;
    entry_t *twin = entry->lists[BY_IDENTITY].older;
    return !twin || (enlist_twin(pairing, twin) && enlist_twin(pairing, entry));
}

static void delist(pp_map_t *map, int which, const entry_t *entry)
{
    map_key_t key = key_of(entry);
    list_t *list = pp_map_find(map, &key);
    entry_t *older = entry->lists[which].older, *newer = entry->lists[which].newer;
    *(older ? &older->lists[which].newer : &list->oldest) = newer;
    *(newer ? &newer->lists[which].older : &list->newest) = older;
    if (!list->oldest)
        pp_map_remove(map, list);
}

void dbp_pairing_unindex(pairing_t *pairing, entry_t *entry)
{
    delist(&pairing->by_identity, BY_IDENTITY, entry);
    if (entry->has_twin)
        delist(&pairing->by_both, BY_BOTH, entry);
}

/* Newest first, as a stream's stack gives them. */
static int by_position(const void *left, const void *right)
{
    return PP_COMPARE((*(entry_t *const *)right)->position, (*(entry_t *const *)left)->position);
}

/* The spans that are not in the maps are the newest of their streams, and newer than all that are.
 */
static int index_all(pairing_t *pairing)
{
    bool needs_sorting = pairing->nb_unindexed > 1;
    pairing->batch.count = 0;
    while (pairing->nb_unindexed) {
        open_stack_t *stack = &pairing->stacks[pairing->unindexed[--pairing->nb_unindexed]];
        stack->is_listed = false;
        for (entry_t *at = stack->newest; at && !at->is_indexed; at = at->lists[BY_STREAM].older)
            if (!pp_array_add(&pairing->batch, at))
                return -ENOMEM;
    }
    if (needs_sorting)
        pp_array_sort(&pairing->batch, by_position);
    if (!pp_map_reserve(&pairing->by_identity, pairing->nb_open))
        return -ENOMEM;
    for (size_t i = pairing->batch.count; i-- > 0;) {
        if (i >= PAIRING_LOOKAHEAD) {
            map_key_t later = key_of(pairing->batch.items[i - PAIRING_LOOKAHEAD]);
            pp_map_prefetch(&pairing->by_identity, &later);
        }
        if (!index_one(pairing, pairing->batch.items[i]))
            return -ENOMEM;
    }
    return 0;
}

int dbp_pairing_search(pairing_t *pairing, uint32_t stream, identity_t identity, entry_t **found)
{
    int status = index_all(pairing);
    map_key_t key = {identity, stream};
    const list_t *any = pp_map_find(&pairing->by_identity, &key);
    const list_t *own =
        any && any->oldest != any->newest ? pp_map_find(&pairing->by_both, &key) : NULL;
    *found = own ? own->newest : any ? any->oldest : NULL;
    return status;
}
