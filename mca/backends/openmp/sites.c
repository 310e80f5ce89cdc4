/* Gives each construct of the program a type, named for its place in the source. */
#include "mca/backends/openmp/backend.h"

#include "base/containers/hash.h"
#include "base/symbols/objects.h"
#include "base/threads/atomic.h"
#include "mca/backends/common/call_sites.h"
#include "parsec_prof/host/message.h"

#include <parsec_prof/pins.h>
#include <pthread.h>
#include <string.h>

/* The table of sites is read without a lock. */
enum { SLOT_BITS = 16, NB_SLOTS = 1 << SLOT_BITS, MAX_SITES = NB_SLOTS / 2 };

static const struct {
    const char *prefix;
    const char *unknown; /* the name for a site that has no address */
    const char *callee;  /* the calls that begin it, as far as they can end a function */
    parsec_prof_role_t role;
    unsigned traits;
    const char *fields;
} kinds[] = {
    [SITE_TASK] = {"", "omp task", "__kmpc_omp_task* GOMP_task*", PARSEC_PROF_ROLE_TASK, 0, NULL},
    [SITE_PARALLEL] = {"parallel ", "omp parallel", "__kmpc_fork_call GOMP_parallel*",
                       PARSEC_PROF_ROLE_TASK, PARSEC_PROF_KIND_MEMBER, NULL},
    [SITE_TEAMS] = {"teams ", "omp teams", "__kmpc_fork_teams GOMP_teams_reg",
                    PARSEC_PROF_ROLE_TASK, PARSEC_PROF_KIND_MEMBER, NULL},
    [SITE_LOOP] = {"loop ", "omp loop", "", PARSEC_PROF_ROLE_REGION, PARSEC_PROF_KIND_LOOP,
                   "iterations{uint64_t}"},
    [SITE_SECTIONS] = {"sections ", "omp sections", "", PARSEC_PROF_ROLE_REGION,
                       PARSEC_PROF_KIND_SECTION, "count{uint64_t}"},
    [SITE_SINGLE] = {"single ", "omp single", "", PARSEC_PROF_ROLE_REGION, PARSEC_PROF_KIND_SECTION,
                     NULL},
    [SITE_MASKED] = {"masked ", "omp masked", "", PARSEC_PROF_ROLE_REGION, PARSEC_PROF_KIND_SECTION,
                     NULL}};

enum { KIND_BITS = 4, TASK_BODY = SITE_TASK | SITE_AT_ENTRY, UNLOADED = -1, MAX_OBSERVERS = 2 };

typedef struct {
    uint64_t key; /* 0 while the slot is free */
    int type;     /* or UNLOADED */
} slot_t;

/* Where the construct of a task class is. Its accesses are relaxed: the class reaches another
 * thread through a slot, or through the runtime. */
typedef struct {
    const void *body; /* its outlined function, if that is known */
    const void *call; /* or else, the return address of its call */
    parsec_prof_string_t site;
} construct_t;

static construct_t constructs[WORD_MAX_CLASS + 1];

static struct {
    segment_t runtime, backend;
    slot_t slots[NB_SLOTS];
    pthread_mutex_t lock; /* for adding a site */
    size_t count;
    uint16_t used[MAX_SITES]; /* the numbers of the slots */
    void (*observers[MAX_OBSERVERS])(const void *address);
    uintptr_t observed; /* the start of the segment that they were last told of */
} sites = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool site_is_unknown(const void *address)
{
    return !address || (uintptr_t)address - sites.runtime.start < sites.runtime.size ||
           (uintptr_t)address - sites.backend.start < sites.backend.size;
}

/* 0 if it fails. */
static int define(site_kind_t kind, const char *name)
{
    int type = backend_define(name, kinds[kind].role, kinds[kind].traits, kinds[kind].fields);
    bool fits = kinds[kind].role != PARSEC_PROF_ROLE_TASK || type <= WORD_MAX_CLASS;
    return type > 0 && fits ? type : 0;
}

static int define_named(site_kind_t kind, const void *address, bool is_entry)
{
    char name[sizeof "parallel " + PP_PLACE_SIZE];
    char *place = stpcpy(name, kinds[kind].prefix);
    int type = pp_place_name(address, is_entry ? NULL : kinds[kind].callee, place)
                   ? define(kind, name)
                   : 0;
    if (type && kinds[kind].role == PARSEC_PROF_ROLE_TASK) {
        parsec_prof_string_t site = parsec_prof_string(place);
        pp_store_relaxed(&constructs[type].site, site < 0 ? 0 : site);
        pp_store_relaxed(is_entry ? &constructs[type].body : &constructs[type].call, address);
    }
    return type;
}

static void notify_observers(const segment_t *segment)
{
    if (pp_exchange_acq_rel(&sites.observed, segment->start) == segment->start)
        return;
    for (size_t i = 0; i < MAX_OBSERVERS && sites.observers[i]; i++)
        sites.observers[i]((const void *)segment->address);
}

static int define_site(unsigned kind, const void *address)
{
    site_kind_t construct = kind & ~SITE_AT_ENTRY;
    segment_t segment;
    int type = 0;
    if (!site_is_unknown(address) && segment_find(address, &segment)) {
        notify_observers(&segment);
        type = define_named(construct, address, kind & SITE_AT_ENTRY);
    } else if (kind == TASK_BODY) { /* a body in libomp's own code divides a taskloop */
        return address && site_is_unknown(address) ? define(construct, "omp taskloop split") : 0;
    }
    return type ? type : define(construct, kinds[construct].unknown);
}

/* The key's slot, or a free one. */
static slot_t *find_slot(uint64_t key)
{
    for (size_t i = pp_hash_bits(key, SLOT_BITS);; i++) {
        slot_t *slot = &sites.slots[i % NB_SLOTS];
        uint64_t found = pp_load_acquire(&slot->key); /* with the type that was written before it */
        if (pp_likely(found == key) || !found)
            return slot;
    }
}

__attribute__((cold, noinline)) static int add_site(unsigned kind, const void *address,
                                                    uint64_t key)
{
    PP_KEEP_ERRNO;
    parsec_prof_span_t span = pp_naming_begin();
    pthread_mutex_lock(&sites.lock);
    slot_t *slot = find_slot(key);
    bool has_slot = slot->key || sites.count < MAX_SITES;
    int type = slot->key ? pp_load_relaxed(&slot->type) : UNLOADED;
    if (type == UNLOADED)
        type = define_site(kind, has_slot ? address : NULL);
    if (has_slot)
        pp_store_relaxed(&slot->type, type);
    if (has_slot && !slot->key) {
        pp_store_release(&slot->key, key);
        sites.used[sites.count] = (uint16_t)(slot - sites.slots);
        pp_store_release(&sites.count, sites.count + 1); /* to sites_forget_unloaded() */
        if (sites.count == MAX_SITES)
            parsec_prof_warn("ompt: the program has over %d constructs; the rest get no names",
                             MAX_SITES);
    }
    pthread_mutex_unlock(&sites.lock);
    parsec_prof_end(NULL, span, NULL);
    return type;
}

int site_type(unsigned kind, const void *address)
{
    uint64_t key = (uint64_t)(uintptr_t)address << KIND_BITS | (kind + 1);
    const slot_t *slot = find_slot(key);
    int type =
        pp_likely(pp_load_acquire(&slot->key) == key) ? pp_load_relaxed(&slot->type) : UNLOADED;
    return pp_likely(type != UNLOADED) ? type : add_site(kind, address, key);
}

int site_type_within(unsigned kind, int task_class)
{
    const void *body = pp_load_relaxed(&constructs[task_class].body);
    return body ? site_type(kind | SITE_AT_ENTRY, body)
                : site_type(kind, pp_load_relaxed(&constructs[task_class].call));
}

parsec_prof_string_t site_of_class(int task_class)
{
    return pp_load_relaxed(&constructs[task_class].site);
}

/* A call that ends an outlined body returns into the runtime, or into this library. */
parsec_prof_string_t site_of_call(int task_class, call_t call)
{
    if (pp_likely(!site_is_unknown(call.back)))
        return pp_call_site(call.back, call.callee);
    const void *body = pp_load_relaxed(&constructs[task_class].body);
    return body ? pp_tail_call_site(body, call.callee) : site_of_class(task_class);
}

/* Without the lock: the caller may hold the loader's, for which a thread that names a site waits.
 */
void sites_forget_unloaded(void)
{
    segment_t loaded = {0};
    pp_store_relaxed(&sites.observed, 0);
    for (size_t i = pp_load_acquire(&sites.count); i--;) {
        slot_t *slot = &sites.slots[sites.used[i]];
        uintptr_t address = pp_load_relaxed(&slot->key) >> KIND_BITS;
        if (address && pp_load_relaxed(&slot->type) != UNLOADED &&
            address - loaded.start >= loaded.size && !segment_find((const void *)address, &loaded))
            pp_store_relaxed(&slot->type, UNLOADED);
    }
}

void sites_set_runtime(const void *runtime)
{
    /* A runtime that is part of the program cannot be told from it. */
    segment_t segment;
    if (segment_find(runtime, &segment) && *segment.module.path)
        sites.runtime = segment;
}

void sites_observe_objects(void (*observe)(const void *address))
{
    pthread_mutex_lock(&sites.lock);
    sites.observers[sites.observers[0] && sites.observers[0] != observe] = observe;
    pthread_mutex_unlock(&sites.lock);
}

bool sites_start(void)
{
    segment_find((const void *)sites_start, &sites.backend);
    /* Now, while its key is sure to fit in a task's word. */
    return define(SITE_TASK, kinds[SITE_TASK].unknown);
}
