/* For each address, the last two groups of tasks that accessed it. A task joins the last group and
 * follows the one before, or follows the last and starts a new one. */
#include "contrib/ompt/history.h"

enum { FEW = 16 }; /* up to here, comparing all pairs beats sorting */

/* Most groups are one writer, which needs no allocation. */
typedef struct {
    uint64_t first; /* 0 if the group is empty */
    predecessors_t *others;
} group_t;

typedef struct {
    group_t last, before;
    access_kind_t kind; /* of `last` */
    bool is_cut;        /* a group was too large to keep whole */
} place_t;

static size_t nb_others(const group_t *group)
{
    return group->others ? group->others->count : 0;
}

static void free_group(group_t *group)
{
    if (group->others)
        free(group->others->items);
    free(group->others);
}

static void free_places(pp_map_t *map)
{
    place_t *place;
    for (size_t position = 0; (place = pp_map_next(map, &position));) {
        free_group(&place->last);
        free_group(&place->before);
    }
    pp_map_free(map);
}

history_t *history_new(size_t window)
{
    history_t *history = malloc(sizeof *history);
    if (history)
        *history = (history_t){.recent = PP_MAP(uint64_t, place_t),
                               .older = PP_MAP(uint64_t, place_t),
                               .window = window};
    return history;
}

void history_free(history_t *history)
{
    if (!history)
        return;
    free_places(&history->recent);
    free_places(&history->older);
    free(history);
}

static void age(history_t *history)
{
    history->has_forgotten |= history->older.count && !history->has_waited;
    free_places(&history->older);
    history->older = history->recent;
    history->recent = PP_MAP(uint64_t, place_t);
    history->weight = 0;
    history->has_waited = false;
}

static place_t *find_place(history_t *history, uint64_t address)
{
    bool is_new;
    place_t *place = pp_map_put(&history->recent, &address, &is_new);
    if (!place || !is_new)
        return place;
    place_t *older = pp_map_find(&history->older, &address);
    if (older) {
        *place = *older;
        pp_map_remove(&history->older, older);
    } else {
        place->last.first = history->all_memory;
    }
    history->weight += 1 + nb_others(&place->last) + nb_others(&place->before);
    return place;
}

static bool follow(const group_t *group, predecessors_t *found)
{
    size_t count = nb_others(group);
    if (!group->first)
        return true;
    if (!pp_array_reserve(found, found->count + 1 + count))
        return false;
    found->items[found->count++] = group->first;
    if (count)
        memcpy(found->items + found->count, group->others->items, count * sizeof(uint64_t));
    found->count += count;
    return true;
}

/* An address that is only ever read would otherwise collect every task of the run. */
static bool join(history_t *history, place_t *place, uint64_t task)
{
    predecessors_t *others = place->last.others;
    if (!others && !(others = place->last.others = calloc(1, sizeof *others)))
        return false;
    if (others->count > history->window / 2) {
        size_t dropped = (others->count + 1) / 2;
        others->count -= dropped;
        memmove(others->items, others->items + dropped, others->count * sizeof(uint64_t));
        history->weight -= dropped;
        place->is_cut = true;
    }
    history->weight++;
    return pp_array_add(others, task);
}

static bool add_access(history_t *history, uint64_t task, access_t access, predecessors_t *found)
{
    place_t *place = find_place(history, access.address);
    if (!place)
        return false;
    if (access.kind == place->kind && access.kind != ACCESS_WRITE)
        return follow(&place->before, found) && join(history, place, task);
    history->has_forgotten |= place->is_cut;
    history->weight -= nb_others(&place->before);
    free_group(&place->before);
    *place = (place_t){.last = {task, NULL}, .before = place->last, .kind = access.kind};
    return follow(&place->before, found);
}

static bool follow_all(history_t *history, const pp_map_t *map, predecessors_t *found)
{
    const place_t *place;
    for (size_t position = 0; (place = pp_map_next(map, &position));) {
        history->has_forgotten |= place->is_cut;
        if (!follow(&place->last, found))
            return false;
    }
    return true;
}

static bool add_all_memory(history_t *history, uint64_t task, predecessors_t *found)
{
    bool ok = follow_all(history, &history->recent, found) &&
              follow_all(history, &history->older, found) &&
              (found->count || follow(&(group_t){history->all_memory, NULL}, found));
    free_places(&history->recent);
    free_places(&history->older);
    history->weight = 0;
    history->all_memory = task;
    return ok;
}

static int compare_words(const void *a, const void *b)
{
    return PP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Two different accesses of one task to an address amount to a write. */
static void merge_accesses(accesses_t *accesses)
{
    bool is_sorted = accesses->count > FEW;
    if (is_sorted)
        pp_array_sort(accesses, compare_words);
    size_t kept = 0;
    for (size_t i = 0; i < accesses->count; i++) {
        access_t access = accesses->items[i];
        size_t same = is_sorted && kept ? kept - 1 : 0;
        while (same < kept && accesses->items[same].address != access.address)
            same++;
        if (same == kept)
            accesses->items[kept++] = access;
        else if (accesses->items[same].kind != access.kind)
            accesses->items[same].kind = ACCESS_WRITE;
    }
    accesses->count = kept;
}

static void drop_repeats(predecessors_t *found)
{
    bool is_sorted = found->count > FEW;
    if (is_sorted)
        pp_array_sort(found, compare_words);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        size_t same = is_sorted && kept ? kept - 1 : 0;
        while (same < kept && found->items[same] != found->items[i])
            same++;
        if (same == kept)
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
}

static bool add_accesses(history_t *history, uint64_t task, accesses_t *accesses,
                         predecessors_t *found)
{
    for (size_t i = 0; i < accesses->count; i++)
        if (accesses->items[i].kind == ACCESS_ALL_MEMORY)
            return add_all_memory(history, task, found);
    merge_accesses(accesses);
    for (size_t i = 0; i < accesses->count; i++)
        if (!add_access(history, task, accesses->items[i], found))
            return false;
    return true;
}

bool history_add(history_t *history, uint64_t task, accesses_t *accesses, predecessors_t *found)
{
    found->count = 0;
    if (history->weight >= history->window)
        age(history);
    bool ok = add_accesses(history, task, accesses, found);
    drop_repeats(found);
    return ok;
}
