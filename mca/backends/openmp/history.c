/* The accesses that are not inline, and the bound on a history's memory. */
#include "mca/backends/openmp/history.h"

#include "base/containers/huge.h"

/* ---- The table, with open addressing and linear probing ---- */

/* A collision costs a mispredicted branch, so a table is kept sparse while that is cheap. */
enum { LEAST_CAPACITY = 16, SMALL_CAPACITY = 1024 };

bool places_reserve(places_t *places)
{
    if (4 * places->count < (places->capacity < SMALL_CAPACITY ? 1 : 3) * places->capacity)
        return true;
    places_t larger = {.count = places->count,
                       .capacity = places->capacity ? 2 * places->capacity : LEAST_CAPACITY};
    larger.shift = 64 - __builtin_ctzl(larger.capacity);
    larger.slots = pp_calloc_huge(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < places->capacity; i++)
        if (places->slots[i].is_used)
            *places_find(&larger, places->slots[i].address) = places->slots[i];
    free(places->slots);
    *places = larger;
    return true;
}

void places_free(places_t *places)
{
    for (size_t i = 0; i < places->capacity; i++)
        place_free(&places->slots[i]);
    free(places->slots);
    *places = (places_t){0};
}

/* ---- The history ---- */

enum { FEW = 16 }; /* up to here, comparing all pairs beats sorting */

/* A generation just fits a table of 2^18 places. */
enum { GENERATION = 196000, MOST_IN_GROUP = 1 << 21, RUNS_IN_WINDOW = 4 };

enum { BLOCK_BITS = 16, LEAST_BLOCKS = 64, PLACES_PER_BLOCK = 64 };

typedef struct {
    uint16_t first, last;
} range_t;

history_t *history_new(size_t window)
{
    history_t *history = malloc(sizeof *history);
    if (history)
        *history = (history_t){.window = window,
                               .generation = window < GENERATION ? window : GENERATION,
                               .forgotten = PP_MAP(uint64_t, range_t)};
    return history;
}

void history_free(history_t *history)
{
    if (!history)
        return;
    places_free(&history->recent);
    places_free(&history->older);
    archive_free(&history->archive);
    pp_map_free(&history->forgotten);
    free(history->found.items);
    free(history->retracted.items);
    free(history);
}

static bool note_forgotten(place_t *place, void *data)
{
    history_t *history = data;
    uint64_t block = place->address >> BLOCK_BITS;
    uint16_t offset = (uint16_t)place->address;
    bool is_new,
        has_room = history->forgotten.count < LEAST_BLOCKS + history->window / PLACES_PER_BLOCK;
    range_t *range = has_room ? pp_map_put(&history->forgotten, &block, &is_new) : NULL;
    if (!range) {
        history->is_forgotten_unknown = true;
        return true;
    }
    range->first = is_new || offset < range->first ? offset : range->first;
    range->last = offset > range->last ? offset : range->last;
    return true;
}

static bool may_be_forgotten(const history_t *history, uint64_t address)
{
    uint64_t block = address >> BLOCK_BITS;
    uint16_t offset = (uint16_t)address;
    const range_t *range = pp_map_find(&history->forgotten, &block);
    return history->is_forgotten_unknown ||
           (range && range->first <= offset && offset <= range->last);
}

/* Forgetting an address loses a link only if a task comes back to it. */
void history_age(history_t *history)
{
    archive_t *archive = &history->archive;
    if (!archive_add(archive, &history->older, history->window / RUNS_IN_WINDOW) ||
        !archive_trim(archive, history->window - history->generation, note_forgotten, history)) {
        archive_free(archive);
        history->is_forgotten_unknown = true;
    }
    places_free(&history->older);
    history->older = history->recent;
    history->recent = (places_t){0};
    history->weight = 0;
}

/* What moves out of `older` leaves empty groups there. */
static place_t *add_place(history_t *history, uint64_t address)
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
    } else if (!archive_find(&history->archive, address, place)) {
        *place = (place_t){0};
        return NULL;
    } else if (!place->is_used) {
        history->has_forgotten |= may_be_forgotten(history, address);
        *place = empty;
        place->last.newest = history->all_memory;
    }
    history->recent.count++;
    history->weight++;
    return place;
}

static place_t *find_place(history_t *history, uint64_t address)
{
    place_t *place = history->recent.count ? places_find(&history->recent, address) : NULL;
    return place && place->is_used ? place : add_place(history, address);
}

static bool follow(const group_t *group, predecessors_t *found)
{
    size_t count = group_nb_others(group);
    if (!group->newest)
        return true;
    if (!pp_array_reserve(found, found->count + count + 1))
        return false;
    if (group->others && count)
        memcpy(found->items + found->count, group->others->items, count * sizeof(uint64_t));
    found->count += count;
    found->items[found->count++] = group->newest;
    return true;
}

/* An address that is only ever read would otherwise collect every task of the run. */
static bool make_room_in_last(history_t *history, place_t *place)
{
    predecessors_t *others = place->last.others;
    if (!others && !(others = place->last.others = calloc(1, sizeof *others)))
        return false;
    size_t most = history->window / 2 < MOST_IN_GROUP ? history->window / 2 + 1 : MOST_IN_GROUP;
    if (others->items && others->count == most) {
        size_t dropped = (others->count + 1) / 2;
        others->count -= dropped;
        memmove(others->items, others->items + dropped, others->count * sizeof(uint64_t));
        place->is_cut = true;
    }
    if (!pp_array_reserve(others, others->count + 1))
        return false;
    if (others->capacity > most) /* history_access() fills it to its capacity */
        others->capacity = most;
    return true;
}

static bool join(history_t *history, place_t *place, uint64_t task)
{
    if (!make_room_in_last(history, place))
        return false;
    history->weight++;
    place->last.others->items[place->last.others->count++] = place->last.newest;
    place->last.newest = task;
    return follow(&place->before, &history->found);
}

static bool start_group(history_t *history, place_t *place, uint64_t task, access_kind_t kind)
{
    history->has_forgotten |= place->is_cut;
    group_free(&place->before);
    place->before = place->last;
    place->last = (group_t){task, NULL};
    place->kind = kind;
    place->is_cut = false;
    return follow(&place->before, &history->found);
}

/* Two different accesses of one task to an address amount to a write. */
static bool turn_into_write(history_t *history, place_t *place, uint64_t task)
{
    predecessors_t *others = place->last.others;
    if (!others) {
        place->kind = ACCESS_WRITE;
        return true;
    }
    place->last.newest = others->items[--others->count];
    return follow(&place->before, &history->retracted) &&
           start_group(history, place, task, ACCESS_WRITE);
}

/* `task` itself is the newest at the addresses that came earlier in its list. */
static bool follow_all(history_t *history, const places_t *places, uint64_t task)
{
    for (size_t i = 0; i < places->capacity; i++) {
        place_t *place = &places->slots[i];
        history->has_forgotten |= place->is_cut;
        if (!(place->last.newest == task ? turn_into_write(history, place, task)
                                         : follow(&place->last, &history->found)))
            return false;
    }
    return true;
}

static bool has_place(const places_t *places, uint64_t address)
{
    return places->capacity && places_find(places, address)->is_used;
}

/* The archive's copy is out of date if the address has been used since. */
static bool follow_archived(place_t *place, void *data)
{
    history_t *history = data;
    if (has_place(&history->recent, place->address) || has_place(&history->older, place->address))
        return true;
    history->has_forgotten |= place->is_cut;
    return follow(&place->last, &history->found);
}

static void leave_out(predecessors_t *list, uint64_t task)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != task)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* The last such task is a predecessor only if no other has come since. */
static bool access_all_memory(history_t *history, uint64_t task)
{
    predecessors_t *found = &history->found;
    if (history->all_memory == task)
        return true;
    bool ok = follow_all(history, &history->recent, task) &&
              follow_all(history, &history->older, task) &&
              archive_visit(&history->archive, follow_archived, history);
    leave_out(found, history->all_memory);
    leave_out(&history->retracted, history->all_memory);
    ok = ok && (found->count || follow(&(group_t){history->all_memory, NULL}, found));
    places_free(&history->recent);
    places_free(&history->older);
    archive_free(&history->archive);
    history->has_forgotten |= history->forgotten.count || history->is_forgotten_unknown;
    history->weight = 0;
    history->all_memory = task;
    return ok;
}

bool history_access_general(history_t *history, uint64_t task, uint64_t address, access_kind_t kind)
{
    if (kind == ACCESS_ALL_MEMORY)
        return access_all_memory(history, task);
    place_t *place = find_place(history, address);
    if (!place || !pp_array_reserve(&history->found, history->found.count + FEW))
        return false;
    if (place->last.newest == task)
        return kind == place->kind || turn_into_write(history, place, task);
    return kind != ACCESS_WRITE && kind == place->kind ? join(history, place, task)
                                                       : start_group(history, place, task, kind);
}

static int compare_words(const void *a, const void *b)
{
    return PP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Each that is retracted cancels one that was found. */
static void subtract(predecessors_t *found, predecessors_t *retracted)
{
    pp_array_sort(found, compare_words);
    pp_array_sort(retracted, compare_words);
    size_t kept = 0, next = 0;
    for (size_t i = 0; i < found->count; i++)
        if (next < retracted->count && retracted->items[next] == found->items[i])
            next++;
        else
            found->items[kept++] = found->items[i];
    found->count = kept;
    retracted->count = 0;
}

void history_deduplicate(history_t *history)
{
    predecessors_t *found = &history->found;
    if (history->retracted.count)
        subtract(found, &history->retracted);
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
