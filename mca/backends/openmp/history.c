/* The accesses that are not inline, and the bound on a history's memory. */
#include "mca/backends/openmp/history.h"

#include "base/containers/huge.h"

/* ---- The table, with open addressing and linear probing ---- */

/* A collision costs a mispredicted branch, so a table is kept sparse while that is cheap. */
enum { LEAST_CAPACITY = 16, SMALL_CAPACITY = 1024 };

bool entries_reserve(entries_t *entries)
{
    if (4 * entries->count < (entries->capacity < SMALL_CAPACITY ? 1 : 3) * entries->capacity)
        return true;
    entries_t larger = {.count = entries->count,
                        .capacity = entries->capacity ? 2 * entries->capacity : LEAST_CAPACITY};
    larger.shift = 64 - __builtin_ctzl(larger.capacity);
    larger.slots = pp_calloc_huge(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < entries->capacity; i++)
        if (entries->slots[i].is_used)
            *entries_find(&larger, entries->slots[i].address) = entries->slots[i];
    free(entries->slots);
    *entries = larger;
    return true;
}

void entries_free(entries_t *entries)
{
    for (size_t i = 0; i < entries->capacity; i++)
        entry_free(&entries->slots[i]);
    free(entries->slots);
    *entries = (entries_t){0};
}

/* ---- The history ---- */

enum { FEW = 16 }; /* up to here, comparing all pairs beats sorting */

/* A generation just fits a table of 2^18 entries. */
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
    entries_free(&history->recent);
    entries_free(&history->older);
    archive_free(&history->archive);
    pp_map_free(&history->forgotten);
    free(history->found.items);
    free(history->retracted.items);
    free(history);
}

static bool note_forgotten(entry_t *entry, void *data)
{
    history_t *history = data;
    uint64_t block = entry->address >> BLOCK_BITS;
    uint16_t offset = (uint16_t)entry->address;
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
    entries_free(&history->older);
    history->older = history->recent;
    history->recent = (entries_t){0};
    history->weight = 0;
}

/* What moves out of `older` leaves empty groups there. */
static entry_t *add_entry(history_t *history, uint64_t address)
{
    if (!entries_reserve(&history->recent))
        return NULL;
    entry_t *entry = entries_find(&history->recent, address);
    entry_t *older = history->older.count ? entries_find(&history->older, address) : NULL;
    const entry_t empty = {.address = address, .is_used = true};
    if (older && older->is_used) {
        *entry = *older;
        *older = empty;
        history->older.count--;
    } else if (!archive_find(&history->archive, address, entry)) {
        *entry = (entry_t){0};
        return NULL;
    } else if (!entry->is_used) {
        history->has_forgotten |= may_be_forgotten(history, address);
        *entry = empty;
        entry->last.newest = history->all_memory;
    }
    history->recent.count++;
    history->weight++;
    return entry;
}

static entry_t *find_entry(history_t *history, uint64_t address)
{
    entry_t *entry = history->recent.count ? entries_find(&history->recent, address) : NULL;
    return entry && entry->is_used ? entry : add_entry(history, address);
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
static bool make_room_in_last(history_t *history, entry_t *entry)
{
    predecessors_t *others = entry->last.others;
    if (!others && !(others = entry->last.others = calloc(1, sizeof *others)))
        return false;
    size_t most = history->window / 2 < MOST_IN_GROUP ? history->window / 2 + 1 : MOST_IN_GROUP;
    if (others->items && others->count == most) {
        size_t dropped = (others->count + 1) / 2;
        others->count -= dropped;
        memmove(others->items, others->items + dropped, others->count * sizeof(uint64_t));
        entry->is_cut = true;
    }
    if (!pp_array_reserve(others, others->count + 1))
        return false;
    if (others->capacity > most) /* history_access() fills it to its capacity */
        others->capacity = most;
    return true;
}

static bool join(history_t *history, entry_t *entry, uint64_t task)
{
    if (!make_room_in_last(history, entry))
        return false;
    history->weight++;
    entry->last.others->items[entry->last.others->count++] = entry->last.newest;
    entry->last.newest = task;
    return follow(&entry->before, &history->found);
}

static bool start_group(history_t *history, entry_t *entry, uint64_t task, access_kind_t kind)
{
    history->has_forgotten |= entry->is_cut;
    group_free(&entry->before);
    entry->before = entry->last;
    entry->last = (group_t){task, NULL};
    entry->kind = kind;
    entry->is_cut = false;
    return follow(&entry->before, &history->found);
}

/* Two different accesses of one task to an address amount to a write. */
static bool turn_into_write(history_t *history, entry_t *entry, uint64_t task)
{
    predecessors_t *others = entry->last.others;
    if (!others) {
        entry->kind = ACCESS_WRITE;
        return true;
    }
    entry->last.newest = others->items[--others->count];
    return follow(&entry->before, &history->retracted) &&
           start_group(history, entry, task, ACCESS_WRITE);
}

/* `task` itself is the newest at the addresses that came earlier in its list. */
static bool follow_all(history_t *history, const entries_t *entries, uint64_t task)
{
    for (size_t i = 0; i < entries->capacity; i++) {
        entry_t *entry = &entries->slots[i];
        history->has_forgotten |= entry->is_cut;
        if (!(entry->last.newest == task ? turn_into_write(history, entry, task)
                                         : follow(&entry->last, &history->found)))
            return false;
    }
    return true;
}

static bool has_entry(const entries_t *entries, uint64_t address)
{
    return entries->capacity && entries_find(entries, address)->is_used;
}

/* The archive's copy is out of date if the address has been used since. */
static bool follow_archived(entry_t *entry, void *data)
{
    history_t *history = data;
    if (has_entry(&history->recent, entry->address) || has_entry(&history->older, entry->address))
        return true;
    history->has_forgotten |= entry->is_cut;
    return follow(&entry->last, &history->found);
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
    entries_free(&history->recent);
    entries_free(&history->older);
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
    entry_t *entry = find_entry(history, address);
    if (!entry || !pp_array_reserve(&history->found, history->found.count + FEW))
        return false;
    if (entry->last.newest == task)
        return kind == entry->kind || turn_into_write(history, entry, task);
    return kind != ACCESS_WRITE && kind == entry->kind ? join(history, entry, task)
                                                       : start_group(history, entry, task, kind);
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
