/* Each backend that links this file has its own cache, and reads debug information by itself. */
#include "mca/backends/common/call_sites.h"

#include "base/containers/hash.h"
#include "base/symbols/demangle.h"
#include "base/symbols/source.h"
#include "base/threads/atomic.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/host/stack.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It guards the reading of debug information, and additions to the cache. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The process was forked while a thread read debug information, which is thus in no known state. */
static bool is_reader_lost;

static void reset_in_child(void)
{
    is_reader_lost |= pthread_mutex_trylock(&lock) != 0;
    pthread_mutex_init(&lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

static void take_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
}

/* ---- A place's name: its function, file and line ---- */

typedef struct {
    const void *address; /* a return address, or if `is_entry`, that of a function */
    bool is_entry;
    const char *callee;
} request_t;

typedef struct {
    char function[256], line[176]; /* empty if they are not known */
} place_t;

/* While a library's constructor runs, its thread holds the loader's lock. Another thread in that
 * library's code may be one of a team that the constructor waits for. */
static bool may_use_loader(const module_t *module)
{
    return !*module->path || syscall(SYS_gettid) == getpid();
}

/* A symbol without the compiler's suffixes and without parameters; empty if it is all the
 * compiler's. */
static void name_symbol(const module_t *module, const char *symbol, char *name, size_t size)
{
    snprintf(name, size, "%.*s", (int)strcspn(symbol, "."), symbol);
    char *plain = may_use_loader(module) ? pp_demangle(name) : pp_demangle_without_loading(name);
    if (plain)
        snprintf(name, size, "%.*s", (int)strcspn(plain + 1, "(") + 1, plain);
    free(plain);
}

static const char *file_of(const module_t *module)
{
    static char program[PATH_MAX];
    if (*module->path)
        return basename(module->path);
    return readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? basename(program)
                                                                       : "program";
}

static place_t place_of(point_t point)
{
    place_t place = {.function = ""};
    segment_t segment;
    uintptr_t inside = point.address - (point.kind != POINT_ENTRY);
    if (!segment_find((const void *)inside, &segment))
        return place;
    module_t module = segment.module;
    if (!*module.path)
        module.path = "/proc/self/exe";
    source_t source = is_reader_lost ? (source_t){0} : source_find(&module, point);
    if (source.file)
        snprintf(place.line, sizeof place.line, "%.140s:%d", basename(source.file), source.line);
    else
        snprintf(place.line, sizeof place.line, "%.140s+0x%" PRIxPTR, file_of(&segment.module),
                 point.address - module.bias);
    const char *symbol = source.function || is_reader_lost ? NULL : source_symbol(&module, inside);
    if (source.function)
        snprintf(place.function, sizeof place.function, "%s", source.function);
    else if (symbol)
        name_symbol(&segment.module, symbol, place.function, sizeof place.function);
    return place;
}

static char last_name[PP_PLACE_SIZE];

/* Where a function can end in the call on several lines, its own first line stands for them. */
static int look_up(void *argument)
{
    const request_t *request = argument;
    calls_t calls = calls_find((uintptr_t)request->address, request->is_entry, request->callee);
    place_t place = place_of(calls.points[0]);
    for (size_t i = 1; i < calls.count; i++) {
        place_t other = place_of(calls.points[i]);
        if (strcmp(other.line, place.line) != 0) {
            place = place_of((point_t){POINT_ENTRY, calls.function, 0});
            break;
        }
    }
    if (*place.function)
        snprintf(last_name, sizeof last_name, "%s (%s)", place.function, place.line);
    else
        snprintf(last_name, sizeof last_name, "%s", place.line);
    return *last_name != '\0';
}

/* The caller holds the lock, and the name lasts while it does. NULL outside any object's code.
 * Reading debug information takes more stack than a thread of the program may have. It also passes
 * cancellation points, which the program's call is not. */
static const char *name_place(request_t request)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_found = pp_call_on_spare_stack(look_up, &request);
    pthread_setcancelstate(cancel_state, NULL);
    return is_found ? last_name : NULL;
}

bool pp_place_name(const void *address, const char *callee, char name[PP_PLACE_SIZE])
{
    PP_KEEP_ERRNO;
    take_lock();
    const char *found = name_place((request_t){address, !callee, callee ? callee : ""});
    if (found)
        snprintf(name, PP_PLACE_SIZE, "%s", found);
    pthread_mutex_unlock(&lock);
    return found;
}

parsec_prof_span_t pp_naming_begin(void)
{
    int type =
        parsec_prof_type_define(&(parsec_prof_type_spec_t){.size = sizeof(parsec_prof_type_spec_t),
                                                           .name = "parsec_prof naming",
                                                           .role = PARSEC_PROF_ROLE_RUNTIME,
                                                           .flags = PARSEC_PROF_TYPE_PROFILER});
    return parsec_prof_begin(NULL, type, PARSEC_PROF_NO_TASKPOOL, 0, NULL);
}

void pp_call_sites_prepare(const void *address)
{
    PP_KEEP_ERRNO;
    parsec_prof_span_t span = pp_naming_begin();
    take_lock();
    name_place((request_t){address, false, ""});
    pthread_mutex_unlock(&lock);
    parsec_prof_end(NULL, span, NULL);
}

/* ---- The cache of call sites, which is read without the lock ---- */

enum { SLOT_BITS = 15, NB_SLOTS = 1 << SLOT_BITS, MAX_SITES = NB_SLOTS / 2, UNNAMED = -1 };

typedef struct {
    const void *address; /* NULL while the slot is free */
    const char *callee;
    parsec_prof_string_t site; /* UNNAMED once its code has been unloaded */
} slot_t;

static struct {
    slot_t slots[NB_SLOTS];
    size_t count;
    uint16_t used[MAX_SITES]; /* the numbers of the slots */
} cache;

/* Returns whether the site has a slot. If not, *found is the free one that it would get. */
static inline bool find_slot(const void *address, const char *callee, slot_t **found)
{
    for (size_t i = pp_hash_bits((uintptr_t)address, SLOT_BITS);; i++) {
        slot_t *slot = *found = &cache.slots[i % NB_SLOTS];
        const void *key = pp_load_acquire(&slot->address); /* with the rest of the slot */
        if (!key || pp_likely(key == address && slot->callee == callee))
            return key;
    }
}

static parsec_prof_string_t store_name(request_t request)
{
    const char *name = name_place(request);
    parsec_prof_string_t site = name ? parsec_prof_string(name) : 0;
    return site < 0 ? 0 : site;
}

/* The caller holds the lock. */
static parsec_prof_string_t fill_slot(request_t request)
{
    slot_t *slot;
    if (find_slot(request.address, request.callee, &slot)) {
        if (pp_load_relaxed(&slot->site) == UNNAMED)
            pp_store_relaxed(&slot->site, store_name(request));
        return pp_load_relaxed(&slot->site);
    }
    if (cache.count == MAX_SITES)
        return 0;
    parsec_prof_string_t site = slot->site = store_name(request);
    slot->callee = request.callee;
    pp_store_release(&slot->address, request.address); /* to find_slot() */
    cache.used[cache.count] = (uint16_t)(slot - cache.slots);
    pp_store_release(&cache.count, cache.count + 1); /* to pp_call_sites_forget_unloaded() */
    if (cache.count == MAX_SITES)
        parsec_prof_warn("the program has over %d call sites; the rest get no names", MAX_SITES);
    return site;
}

__attribute__((cold, noinline)) static parsec_prof_string_t
add_site(const void *address, bool is_entry, const char *callee, bool has_slot)
{
    if (!address || (!has_slot && pp_load_relaxed(&cache.count) == MAX_SITES))
        return 0;
    PP_KEEP_ERRNO;
    parsec_prof_span_t span = pp_naming_begin();
    take_lock();
    parsec_prof_string_t site = fill_slot((request_t){address, is_entry, callee});
    pthread_mutex_unlock(&lock);
    parsec_prof_end(NULL, span, NULL);
    return site == UNNAMED ? 0 : site;
}

static inline parsec_prof_string_t find_site(const void *address, bool is_entry, const char *callee)
{
    slot_t *slot;
    bool has_slot = find_slot(address, callee, &slot);
    parsec_prof_string_t site = pp_likely(has_slot) ? pp_load_relaxed(&slot->site) : UNNAMED;
    return pp_likely(site != UNNAMED) ? site : add_site(address, is_entry, callee, has_slot);
}

parsec_prof_string_t pp_call_site(const void *back, const char *callee)
{
    return find_site(back, false, callee);
}

parsec_prof_string_t pp_tail_call_site(const void *function, const char *callee)
{
    return find_site(function, true, callee);
}

/* It takes no lock: the caller may hold the loader's, for which a thread that names a site waits.
 */
void pp_call_sites_forget_unloaded(void)
{
    segment_t loaded = {0};
    for (size_t i = pp_load_acquire(&cache.count); i--;) {
        slot_t *slot = &cache.slots[cache.used[i]];
        const void *address = pp_load_relaxed(&slot->address);
        if (pp_load_relaxed(&slot->site) != UNNAMED &&
            (uintptr_t)address - loaded.start >= loaded.size && !segment_find(address, &loaded))
            pp_store_relaxed(&slot->site, UNNAMED);
    }
}
