/* Finds the detached task that an event belongs to. */
#include "base/containers/map.h"
#include "mca/backends/gomp/gomp.h"
#include "mca/backends/openmp/constructs.h"
#include "parsec_prof/host/message.h"

static struct {
    pthread_mutex_t lock;
    pp_map_t expected; /* the words of the tasks whose events have not been seen */
    pp_map_t words;    /* by event */
} detached = {PTHREAD_MUTEX_INITIALIZER,
              {.key_size = sizeof(uint64_t), .value_size = sizeof(uint64_t)},
              {.key_size = sizeof(uintptr_t), .value_size = sizeof(uint64_t)}};

static void put(pp_map_t *map, const void *key, uint64_t word)
{
    PP_KEEP_ERRNO;
    uint64_t *place = pp_map_put(map, key, NULL);
    if (place)
        *place = word;
    else
        threads_give_up("there was no memory for a detached task");
}

/* Returns the word that it removes, or 0. */
static uint64_t take(pp_map_t *map, const void *key)
{
    uint64_t *place = pp_map_find(map, key), word = place ? *place : 0;
    if (place)
        pp_map_remove(map, place);
    return word;
}

/* Another thread may have been changing the maps. */
static void forget_in_child(void)
{
    pthread_mutex_init(&detached.lock, NULL);
    detached.expected = PP_MAP(uint64_t, uint64_t);
    detached.words = PP_MAP(uintptr_t, uint64_t);
}

void gomp_prepare_events(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

void gomp_expect_event(uint64_t word)
{
    pthread_mutex_lock(&detached.lock);
    put(&detached.expected, &word, word);
    pthread_mutex_unlock(&detached.lock);
}

void gomp_note_event(uint64_t word, uintptr_t event)
{
    pthread_mutex_lock(&detached.lock);
    if (take(&detached.expected, &word))
        put(&detached.words, &event, word);
    pthread_mutex_unlock(&detached.lock);
}

void gomp_fulfill_event(uintptr_t event)
{
    pthread_mutex_lock(&detached.lock);
    uint64_t word = take(&detached.words, &event);
    pthread_mutex_unlock(&detached.lock);
    if (word)
        task_mark_fulfilled(word);
}
