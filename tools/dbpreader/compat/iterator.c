/* Iterators and events. */
#include "tools/dbpreader/compat/compat.h"

#include <limits.h>

struct dbp_event_iterator {
    const dbp_thread_t *thread;
    compat_store_t *store; /* NULL if the events could not be read */
    compat_place_t place;
};

static dbp_event_iterator_t *new_iterator(const dbp_thread_t *thread, compat_store_t *store,
                                          compat_place_t place)
{
    dbp_event_iterator_t *iterator = malloc(sizeof *iterator);
    if (iterator)
        *iterator = (dbp_event_iterator_t){thread, compat_store_hold(store), place};
    return iterator;
}

int dbp_thread_nb_events(const dbp_thread_t *thread)
{
    compat_store_t *store = compat_hold_events(thread->file);
    uint64_t count = store ? store->threads[thread->index].count : 0;
    compat_store_release(store);
    return count < INT_MAX ? (int)count : INT_MAX;
}

dbp_event_iterator_t *dbp_iterator_new_from_thread(const dbp_thread_t *thread)
{
    compat_store_t *store = compat_hold_events(thread->file);
    dbp_event_iterator_t *iterator = new_iterator(thread, store, 0);
    compat_store_release(store);
    if (iterator)
        dbp_iterator_first(iterator);
    return iterator;
}

dbp_event_iterator_t *dbp_iterator_new_from_iterator(const dbp_event_iterator_t *original)
{
    return new_iterator(original->thread, original->store, original->place);
}

void dbp_iterator_delete(dbp_event_iterator_t *iterator)
{
    if (iterator)
        compat_store_release(iterator->store);
    free(iterator);
}

const dbp_thread_t *dbp_iterator_thread(const dbp_event_iterator_t *iterator)
{
    return iterator->thread;
}

const dbp_event_t *dbp_iterator_current(dbp_event_iterator_t *iterator)
{
    return compat_store_at(iterator->store, iterator->place);
}

const dbp_event_t *dbp_iterator_first(dbp_event_iterator_t *iterator)
{
    if (iterator->store)
        iterator->place = iterator->store->threads[iterator->thread->index].first;
    return dbp_iterator_current(iterator);
}

const dbp_event_t *dbp_iterator_next(dbp_event_iterator_t *iterator)
{
    const dbp_event_t *event = dbp_iterator_current(iterator);
    if (event)
        iterator->place = event->next;
    return dbp_iterator_current(iterator);
}

/* The end of `begin`, if that is of the iterator's file. A file that was closed and read again has
 * its events in the same places. */
static const dbp_event_t *end_of(const dbp_event_iterator_t *iterator, const dbp_event_t *begin)
{
    if (!begin || !iterator->store || begin->file != iterator->thread->file->serial)
        return NULL;
    bool is_stored = begin->end < (uint64_t)pp_store_size(&iterator->store->events);
    return is_stored ? compat_store_at(iterator->store, begin->end) : NULL;
}

dbp_event_iterator_t *
dbp_iterator_find_matching_event_all_threads(const dbp_event_iterator_t *iterator)
{
    const dbp_event_t *begin = compat_store_at(iterator->store, iterator->place);
    const dbp_event_t *end = end_of(iterator, begin);
    if (!end)
        return NULL;
    return new_iterator(&iterator->thread->file->threads.items[end->thread], iterator->store,
                        begin->end);
}

int dbp_iterator_move_to_matching_event(dbp_event_iterator_t *iterator, const dbp_event_t *begin)
{
    const dbp_event_t *end = end_of(iterator, begin);
    bool found = end && end->thread == iterator->thread->index;
    iterator->place = found ? begin->end : 0;
    return found;
}

int dbp_event_get_key(const dbp_event_t *event)
{
    return (int)event->key;
}

int dbp_event_get_flags(const dbp_event_t *event)
{
    return event->flags;
}

uint64_t dbp_event_get_event_id(const dbp_event_t *event)
{
    return event->id;
}

uint32_t dbp_event_get_taskpool_id(const dbp_event_t *event)
{
    return event->taskpool;
}

uint64_t dbp_event_get_timestamp(const dbp_event_t *event)
{
    return event->time;
}

void *dbp_event_get_info(const dbp_event_t *event)
{
    return event->flags & 1 ? (void *)(event + 1) : NULL;
}

int dbp_event_info_len(const dbp_event_t *event, const dbp_file_t *file)
{
    (void)file;
    return (int)event->size;
}
