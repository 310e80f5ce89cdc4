/* At each address, a task joins the last group and follows the one before, or follows the last and
 * starts a new one. */
#include "contrib/ompt/history.h"

enum { FEW = 16 }; /* up to here, comparing all pairs beats sorting */

static size_t nb_others(const group_t *group)
{
    return group->others ? group->others->count : 0;
}

history_t *history_new(size_t window)
{
    history_t *history = malloc(sizeof *history);
    if (history)
        *history = (history_t){.window = window};
    return history;
}

void history_free(history_t *history)
{
    if (!history)
        return;
    places_free(&history->recent);
    places_free(&history->older);
    free(history);
}

static void age(history_t *history)
{
    history->has_forgotten |= history->older.count && !history->has_waited;
    places_free(&history->older);
    history->older = history->recent;
    history->recent = (places_t){0};
    history->weight = 0;
    history->has_waited = false;
}

/* What moves out of `older` leaves empty groups there. */
__attribute__((noinline)) static place_t *add_place(history_t *history, uint64_t address)
{
    if (!places_reserve(&history->recent))
        return NULL;
    place_t *place = places_find(&history->recent, address);
    place_t *older = history->older.count ? places_find(&history->older, address) : NULL;
    const place_t empty = {.address = address, .is_used = true};
    if (older && older->is_used) {
        *place = *older;
        *older = empty;
        history->older.count--;
    } else {
        *place = empty;
        place->last.first = history->all_memory;
    }
    history->recent.count++;
    history->weight += 1 + nb_others(&place->last) + nb_others(&place->before);
    return place;
}

static place_t *find_place(history_t *history, uint64_t address)
{
    place_t *place = history->recent.count ? places_find(&history->recent, address) : NULL;
    return place && place->is_used ? place : add_place(history, address);
}

static inline bool follow(const group_t *group, predecessors_t *found)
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
    group_free(&place->before);
    bool ok = follow(&place->last, found);
    place->before = place->last;
    place->last = (group_t){task, NULL};
    place->kind = access.kind;
    place->is_cut = false;
    return ok;
}

static bool follow_all(history_t *history, const places_t *places, predecessors_t *found)
{
    for (size_t i = 0; i < places->capacity; i++) {
        history->has_forgotten |= places->slots[i].is_cut;
        if (!follow(&places->slots[i].last, found))
            return false;
    }
    return true;
}

static bool add_all_memory(history_t *history, uint64_t task, predecessors_t *found)
{
    bool ok = follow_all(history, &history->recent, found) &&
              follow_all(history, &history->older, found) &&
              (found->count || follow(&(group_t){history->all_memory, NULL}, found));
    places_free(&history->recent);
    places_free(&history->older);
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
        /* Field by field: one load of both would wait for the caller's two stores. */
        access_t access = {accesses->items[i].address, accesses->items[i].kind};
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
