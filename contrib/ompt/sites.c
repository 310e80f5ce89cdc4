/* The table of sites, which is read without a lock, and the names of their types. */
#include "contrib/ompt/sites.h"

#include "contrib/ompt/task_word.h"
#include "contrib/support/source.h"
#include "parsec_prof/symbols/demangle.h"
#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/hash.h"
#include "parsec_prof/util/message.h"

#include <inttypes.h>
#include <limits.h>
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLOT_BITS = 16, NB_SLOTS = 1 << SLOT_BITS, MAX_SITES = NB_SLOTS / 2, NAME_SIZE = 512 };

static const struct {
    const char *prefix;
    const char *unknown; /* the name for a site that has no address */
    const char *fields;  /* of a region; NULL for a task class */
} kinds[NB_SITE_KINDS] = {[SITE_TASK_BODY] = {"", "omp taskloop split", NULL},
                          [SITE_TASK] = {"", "omp task", NULL},
                          [SITE_PARALLEL] = {"parallel ", "omp parallel", NULL},
                          [SITE_TEAMS] = {"teams ", "omp teams", NULL},
                          [SITE_LOOP] = {"loop ", "omp loop", "iterations{uint64_t}"},
                          [SITE_SECTIONS] = {"sections ", "omp sections", "count{uint64_t}"}};

enum { KIND_BITS = 3, UNLOADED = -1 };

typedef struct {
    uint64_t key; /* 0 while the slot is free */
    int type;     /* or UNLOADED */
} slot_t;

static struct {
    segment_t runtime;
    slot_t slots[NB_SLOTS];
    pthread_mutex_t lock; /* for adding a site */
    size_t count;
    uint16_t used[MAX_SITES]; /* the numbers of the slots */
    int naming;               /* the type of the time that this takes */
} sites = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool site_is_unknown(const void *address)
{
    return !address || (uintptr_t)address - sites.runtime.start < sites.runtime.size;
}

/* A symbol without the compiler's suffixes and without parameters; empty if it is all the
 * compiler's. */
static void name_symbol(const char *symbol, char *name, size_t size)
{
    snprintf(name, size, "%.*s", (int)strcspn(symbol, "."), symbol);
    char *plain = pp_demangle(name);
    if (plain)
        snprintf(name, size, "%.*s", (int)strcspn(plain + 1, "(") + 1, plain);
    free(plain);
}

static void name_site(site_kind_t kind, segment_t *segment, char *name, size_t size)
{
    char function[NAME_SIZE / 2] = "", place[NAME_SIZE / 3], program[PATH_MAX] = "";
    const char *path = segment->module.path;
    if (!*path) {
        segment->module.path = "/proc/self/exe";
        path = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? program : "program";
    }
    source_t source = source_find(&segment->module, segment->address, kind == SITE_TASK_BODY);
    if (source.file)
        snprintf(place, sizeof place, "%.140s:%d", basename(source.file), source.line);
    else
        snprintf(place, sizeof place, "%.140s+0x%" PRIxPTR, basename(path),
                 segment->address - segment->module.bias);
    if (source.function)
        snprintf(function, sizeof function, "%s", source.function);
    else if (source.symbol)
        name_symbol(source.symbol, function, sizeof function);
    if (*function)
        snprintf(name, size, "%s%s (%s)", kinds[kind].prefix, function, place);
    else
        snprintf(name, size, "%s%s", kinds[kind].prefix, place);
}

/* 0 if it fails. */
static int define(site_kind_t kind, const char *name)
{
    if (kinds[kind].fields) {
        int type = parsec_prof_type(name, PARSEC_PROF_ROLE_REGION, kinds[kind].fields);
        return type < 0 ? 0 : type;
    }
    int type = parsec_prof_task_class(name, NULL);
    return type < 0 || type > WORD_MAX_CLASS ? 0 : type;
}

static int define_site(site_kind_t kind, const void *address)
{
    segment_t segment;
    int type = 0;
    if (!site_is_unknown(address) && segment_find(address, &segment)) {
        char name[NAME_SIZE];
        name_site(kind, &segment, name, sizeof name);
        type = define(kind, name);
    } else if (kind == SITE_TASK_BODY && (!address || !site_is_unknown(address))) {
        return 0;
    }
    return type ? type : define(kind, kinds[kind].unknown);
}

/* The key's slot, or a free one. */
static slot_t *find_slot(uint64_t key)
{
    for (size_t i = pp_hash_bits(key, SLOT_BITS);; i++) {
        slot_t *slot = &sites.slots[i % NB_SLOTS];
        uint64_t found = pp_acquire(&slot->key); /* with the type that was written before it */
        if (pp_likely(found == key) || !found)
            return slot;
    }
}

__attribute__((cold, noinline)) static int add_site(site_kind_t kind, const void *address,
                                                    uint64_t key)
{
    PP_KEEP_ERRNO;
    parsec_prof_span_t span =
        parsec_prof_begin(NULL, sites.naming, PARSEC_PROF_NO_TASKPOOL, 0, NULL);
    pthread_mutex_lock(&sites.lock);
    slot_t *slot = find_slot(key);
    bool has_slot = slot->key || sites.count < MAX_SITES;
    int type = slot->key ? pp_peek(&slot->type) : UNLOADED;
    if (type == UNLOADED)
        type = define_site(kind, has_slot ? address : NULL);
    if (has_slot)
        pp_poke(&slot->type, type);
    if (has_slot && !slot->key) {
        pp_release(&slot->key, key);
        sites.used[sites.count] = (uint16_t)(slot - sites.slots);
        pp_release(&sites.count, sites.count + 1); /* to sites_forget_unloaded() */
        if (sites.count == MAX_SITES)
            parsec_prof_warn("ompt: the program has over %d constructs; the rest get no names",
                             MAX_SITES);
    }
    pthread_mutex_unlock(&sites.lock);
    parsec_prof_end(NULL, span, NULL);
    return type;
}

int site_type(site_kind_t kind, const void *address)
{
    uint64_t key = (uint64_t)(uintptr_t)address << KIND_BITS | (kind + 1);
    const slot_t *slot = find_slot(key);
    int type = pp_likely(pp_acquire(&slot->key) == key) ? pp_peek(&slot->type) : UNLOADED;
    return pp_likely(type != UNLOADED) ? type : add_site(kind, address, key);
}

/* Without the lock: the caller may hold the loader's, for which a thread that names a site waits.
 */
void sites_forget_unloaded(void)
{
    segment_t loaded = {0};
    for (size_t i = pp_acquire(&sites.count); i--;) {
        slot_t *slot = &sites.slots[sites.used[i]];
        uintptr_t address = pp_peek(&slot->key) >> KIND_BITS;
        if (address && pp_peek(&slot->type) != UNLOADED && address - loaded.start >= loaded.size &&
            !segment_find((const void *)address, &loaded))
            pp_poke(&slot->type, UNLOADED);
    }
}

bool sites_start(const void *runtime)
{
    /* A runtime that is part of the program cannot be told from it. */
    if (!segment_find(runtime, &sites.runtime) || !*sites.runtime.module.path)
        sites.runtime.size = 0;
    sites.naming = parsec_prof_type("parsec_prof naming", PARSEC_PROF_ROLE_RUNTIME, NULL);
    /* Now, while its key is sure to fit in a task's word. */
    return sites.naming > 0 && define(SITE_TASK, kinds[SITE_TASK].unknown);
}
