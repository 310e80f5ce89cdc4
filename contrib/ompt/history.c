/* At each address, a task joins the last group and follows the one before, or follows the last and
 * starts a new one. */
#include "contrib/ompt/history.h"

#include "parsec_prof/util/atomic.h"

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

__attribute__((cold, noinline)) static void age(history_t *history)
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

static inline place_t *find_place(history_t *history, uint64_t address)
{
    place_t *place =
        pp_likely(history->recent.count) ? places_find(&history->recent, address) : NULL;
    return pp_likely(place && place->is_used) ? place : add_place(history, address);
}

__attribute__((noinline)) static bool follow_several(const group_t *group, predecessors_t *found)
{
    size_t count = nb_others(group);
    if (!pp_array_reserve(found, found->count + 1 + count))
        return false;
    found->items[found->count++] = group->first;
    if (group->others && count)
        memcpy(found->items + found->count, group->others->items, count * sizeof(uint64_t));
    found->count += count;
    return true;
}

static inline bool follow(const group_t *group, predecessors_t *found)
{
    if (!group->first)
        return true;
    if (pp_unlikely(group->others) || pp_unlikely(found->count == found->capacity))
        return follow_several(group, found);
    found->items[found->count++] = group->first;
    return true;
}

/* An address that is only ever read would otherwise collect every task of the run. */
__attribute__((noinline)) static bool make_room_in_last(history_t *history, place_t *place)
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
    return pp_array_reserve(others, others->count + 1);
}

static inline bool join(history_t *history, place_t *place, uint64_t task)
{
    predecessors_t *others = place->last.others;
    if (pp_unlikely(!others || others->count == others->capacity ||
                    others->count > history->window / 2)) {
        if (!make_room_in_last(history, place))
            return false;
        others = place->last.others;
    }
    history->weight++;
    others->items[others->count++] = task;
    return true;
}

static inline bool add_access(history_t *history, uint64_t task, const access_t *access,
                              predecessors_t *found)
{
    place_t *place = find_place(history, access->address);
    if (pp_unlikely(!place))
        return false;
    if (access->kind != ACCESS_WRITE && access->kind == place->kind)
        return follow(&place->before, found) && join(history, place, task);
    history->has_forgotten |= place->is_cut;
    if (pp_unlikely(place->before.others)) {
        history->weight -= nb_others(&place->before);
        group_free(&place->before);
    }
    place->before = place->last;
    place->last = (group_t){task, NULL};
    place->kind = access->kind;
    place->is_cut = false;
    return follow(&place->before, found);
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

__attribute__((noinline)) static bool add_all_memory(history_t *history, uint64_t task,
                                                     predecessors_t *found)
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
__attribute__((noinline)) static void merge_accesses(accesses_t *accesses)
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

__attribute__((noinline)) static void drop_repeats(predecessors_t *found)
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
    /* A bit for each address shows that most lists have no repeat. */
    uint64_t seen = 0, repeated = 0;
    const access_t *access = accesses->items;
    for (size_t left = accesses->count; left > 0; left--, access++) {
        if (pp_unlikely(access->kind == ACCESS_ALL_MEMORY))
            return add_all_memory(history, task, found);
        uint64_t bit = UINT64_C(1) << pp_hash_bits(access->address, 6);
        repeated |= seen & bit;
        seen |= bit;
    }
    if (pp_unlikely(repeated))
        merge_accesses(accesses);
    access = accesses->items;
    for (size_t left = accesses->count; left > 0; left--)
        if (pp_unlikely(!add_access(history, task, access++, found)))
            return false;
    return true;
}

bool history_add(history_t *history, uint64_t task, accesses_t *accesses, predecessors_t *found)
{
    found->count = 0;
    if (history->weight >= history->window)
        age(history);
    bool ok = add_accesses(history, task, accesses, found);
    if (found->count > 1)
        drop_repeats(found);
    return ok;
}
