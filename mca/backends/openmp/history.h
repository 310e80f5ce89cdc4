/* Works out the predecessors of sibling tasks from their `depend` clauses. The runtime's own
 * callback for edges is of no use: it leaves out the predecessors that have finished.
 *
 * At each address, a task joins the last group and follows the one before, or follows the last and
 * starts a new one. The usual cases of an access are inline. */
#ifndef PP_BACKENDS_OPENMP_HISTORY_H
#define PP_BACKENDS_OPENMP_HISTORY_H

#include "base/containers/array.h"
#include "base/containers/hash.h"
#include "base/containers/map.h"
#include "base/threads/atomic.h"

/* ---- The table ---- */

/* The table of a history: for each address, the last two groups of tasks that accessed it. Every
 * `depend` item searches it, so it is inline and of one type, which is several times faster than
 * base/containers/map.h. Entries move when the table grows, and are never removed. */

typedef PP_ARRAY(uint64_t) predecessors_t;

/* Most groups are one writer, which needs no allocation. */
typedef struct {
    uint64_t newest; /* 0 if the group is empty */
    predecessors_t *others;
} group_t;

typedef struct {
    uint64_t address;
    group_t last, before;
    uint8_t kind; /* of the access of `last` */
    bool is_cut;  /* a group was too large to keep whole */
    bool is_used;
} entry_t;

/* A zeroed one is empty. */
typedef struct {
    entry_t *slots;
    size_t count, capacity;
    unsigned shift; /* takes a hash to a slot */
} entries_t;

/* The address's entry, or the unused one where it belongs. The table must have slots. */
static inline entry_t *entries_find(const entries_t *entries, uint64_t address)
{
    /* Two rounds: after one, the addresses of some strides would pile up. */
    uint64_t mixed = address * PP_HASH_FACTOR;
    entry_t *entry = &entries->slots[(mixed ^ mixed >> 32) * PP_HASH_FACTOR >> entries->shift];
    while (pp_unlikely(entry->address != address) && entry->is_used)
        if (++entry == entries->slots + entries->capacity)
            entry = entries->slots;
    return entry;
}

/* Makes room for one more entry. False without memory. */
bool entries_reserve(entries_t *entries);

/* Frees the groups too, and leaves the table empty. */
void entries_free(entries_t *entries);

static inline void group_free(const group_t *group)
{
    if (group->others) {
        free(group->others->items);
        free(group->others);
    }
}

static inline size_t group_nb_others(const group_t *group)
{
    return group->others ? group->others->count : 0;
}

static inline void entry_free(const entry_t *entry)
{
    group_free(&entry->last);
    group_free(&entry->before);
}

/* ---- archive.c ---- */

/* Keeps the entries that a history has not used for long, in about a tenth of the memory that its
 * tables take. They are packed into runs that are sorted by address, and runs of like size are
 * merged, so a search looks at few. An address that several runs have counts in the newest. */

/* A zeroed one is empty. Its weight is its number of addresses and of further tasks in groups. */
typedef struct {
    PP_ARRAY(struct archive_run) runs; /* the oldest first */
    size_t weight;
} archive_t;

/* It gets an entry that lasts for the call. False stops the caller, which then fails. */
typedef bool archive_visit_t(entry_t *entry, void *argument);

/* All but the last function return false without memory. */

/* Adds a copy of the entries that have tasks. Runs grow up to `most_weight`. */
bool archive_add(archive_t *archive, const entries_t *entries, size_t most_weight);

/* Gives a copy of the address's entry, whose groups the caller then owns. It is not `is_used` if
 * there is none. */
bool archive_find(const archive_t *archive, uint64_t address, entry_t *entry);

/* Visits each address once. */
bool archive_visit(archive_t *archive, archive_visit_t *visit, void *argument);

/* Drops the oldest entries as long as `kept_weight` remains, and shows each to `visit`. */
bool archive_trim(archive_t *archive, size_t kept_weight, archive_visit_t *visit, void *argument);

void archive_free(archive_t *archive);

/* ---- history.c ---- */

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
    entries_t recent, older;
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
void history_deduplicate(history_t *history);
bool history_access_general(history_t *history, uint64_t task, uint64_t address,
                            access_kind_t kind);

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
        return history_access_general(history, task, address, kind);
    entry_t *entry = entries_find(&history->recent, address);
    predecessors_t *others = entry->last.others;
    uint64_t newest = entry->last.newest;
    if (pp_unlikely(!entry->is_used) || pp_unlikely(newest == task) ||
        pp_unlikely(entry->before.others))
        return history_access_general(history, task, address, kind);
    if (kind != ACCESS_WRITE && kind == entry->kind) {
        if (pp_unlikely(!others) || pp_unlikely(others->count == others->capacity))
            return history_access_general(history, task, address, kind);
        others->items[others->count++] = newest;
        history->weight++;
    } else {
        if (pp_unlikely(others))
            return history_access_general(history, task, address, kind);
        entry->before.newest = newest;
        entry->kind = kind;
    }
    entry->last.newest = task;
    if (entry->before.newest)
        found->items[found->count++] = entry->before.newest;
    return true;
}

/* Leaves each of the task's predecessors in `found` once. Whatever is retracted is also replaced,
 * so a single one needs no search for duplicates. */
static inline void history_end_task(history_t *history)
{
    if (history->found.count > 1)
        history_deduplicate(history);
}

#endif
