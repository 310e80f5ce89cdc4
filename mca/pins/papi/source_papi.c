/* Counters from PAPI: one event set per component.
 *
 * The host may use PAPI too. A thread can run only one set per component, but sets that are
 * attached to it do not count, so there ours are attached where the component allows it. Elsewhere
 * they are not, as PAPI can only read an attached set by a system call. PAPI is never
 * shut down from here. If the host does that, our handles die, or come to mean sets of its own, so
 * each is checked before it is used. */
#include "mca/pins/papi/source.h"

#include <link.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_SETS = 8, RESERVED_SETS = 1024 };

typedef struct {
    int handle, component;
    unsigned long attached_to; /* 0 if it is not attached */
    int count;
    int codes[PP_MAX_COUNTERS];
    int positions[PP_MAX_COUNTERS]; /* of each among the group's values */
    bool running;
    int nb_descriptors, first_descriptor;
    uint64_t first_id;  /* of the counter behind that one; 0 if it is not known */
    bool reads_by_call; /* and so through its descriptors, where others use rdpmc */
} set_t;

typedef struct {
    int code, nb_descriptors;
    bool is_software, only_in_kernel;
} event_t;

typedef struct {
    set_t sets[MAX_SETS];
    int nb_sets, nb_counters;
} group_t;

/* Objects are listed in the order in which they were loaded. */
static int find_first(struct dl_phdr_info *object, size_t size, void *papi_is_first)
{
    (void)size;
    const char *slash = strrchr(object->dlpi_name, '/'), *name = slash ? slash + 1 : "";
    *(bool *)papi_is_first = strncmp(name, "libpapi.so", strlen("libpapi.so")) == 0;
    return *(bool *)papi_is_first || strcmp(name, "pins_papi.so") == 0;
}

bool pp_host_has_papi(void)
{
    bool papi_is_first = false;
    dl_iterate_phdr(find_first, &papi_is_first);
    return papi_is_first;
}

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

static const char *reason(int status)
{
    if (status == PAPI_OK)
        return NULL;
    const char *text = PAPI_strerror(status);
    return text ? text : "PAPI failed";
}

/* PAPI moves its table of event sets to grow it, though other threads read it without a lock. So it
 * is grown once, before any worker counts. */
static void reserve_sets(void)
{
    int handles[RESERVED_SETS], count = 0;
    for (; count < RESERVED_SETS; count++) {
        handles[count] = PAPI_NULL;
        if (PAPI_create_eventset(&handles[count]) != PAPI_OK)
            break;
    }
    while (count > 0)
        PAPI_destroy_eventset(&handles[--count]);
}

/* PAPI 7.0 can crash when it starts after a shutdown: it looks the presets' events up in the uncore
 * component, whose table it has freed. Only a start fills in the number of native events, and a
 * shutdown leaves it. */
static bool was_shut_down(void)
{
    const PAPI_component_info_t *processor = PAPI_get_component_info(0);
    return PAPI_is_initialized() == PAPI_NOT_INITED && processor &&
           processor->num_native_events > 0;
}

static const char *start_library(void)
{
    static pid_t used_by; /* a forked child must start PAPI again */
    if (was_shut_down())
        return "the program has shut PAPI down";
    if (PAPI_is_initialized() == PAPI_NOT_INITED || (used_by && used_by != getpid())) {
        int version = PAPI_library_init(PAPI_VER_CURRENT);
        if (version != PAPI_VER_CURRENT)
            return version < 0 ? reason(version) : "the module is built for another PAPI";
    }
    const char *problem = reason(PAPI_thread_init(thread_id));
    /* Looking a name up crashes on a thread that PAPI does not know. */
    problem = problem ? problem : reason(PAPI_register_thread());
    if (!problem && used_by != getpid())
        reserve_sets();
    used_by = getpid();
    return problem;
}

static const char *attach(set_t *set)
{
    const PAPI_component_info_t *info = PAPI_get_component_info(set->component);
    /* Uncore sets count for a processor, which the counter's name gives, and not for a thread. */
    if (!pp_host_has_papi() || !info || !info->attach || strstr(info->name, "uncore"))
        return NULL;
    unsigned long thread = syscall(SYS_gettid);
    /* This fails without hardware counters, as PAPI tries the permission on one. */
    if (PAPI_attach(set->handle, thread) != PAPI_OK)
        return "on this machine it would keep the program's own event sets from starting";
    set->attached_to = thread;
    return NULL;
}

static const char *open_set(set_t *set, int component)
{
    *set = (set_t){.handle = PAPI_NULL, .component = component};
    const char *problem = reason(PAPI_create_eventset(&set->handle));
    if (problem)
        return problem;
    problem = reason(PAPI_assign_eventset_component(set->handle, component));
    if (problem || (problem = attach(set)))
        PAPI_destroy_eventset(&set->handle);
    return problem;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* libpfm describes each name of a software event by the kernel's constant for it. */
static event_t describe(int code, const PAPI_component_info_t *component)
{
    static PAPI_event_info_t info; /* too large for a small stack */
    event_t event = {.code = code, .nb_descriptors = starts_with(component->name, "perf_event")};
    if (!event.nb_descriptors || PAPI_get_event_info(code, &info) != PAPI_OK)
        return event;
    const char *text = info.long_descr;
    if (IS_PRESET(code) && info.count > 1)
        event.nb_descriptors = (int)info.count;
    bool is_tracepoint = starts_with(text, "tracepoint");
    event.is_software = is_tracepoint || starts_with(text, "PERF_COUNT_SW_");
    event.only_in_kernel =
        is_tracepoint ||
        (event.is_software && (strstr(text, "_SWITCHES") || strstr(text, "_MIGRATIONS")));
    return event;
}

/* Whether the name has the modifier :u or :k, with or without a value. */
static bool names_its_domain(const char *counter)
{
    for (const char *at = counter; (at = strchr(at, ':')); at++)
        if (at[1] && strchr("uUkK", at[1]) && (!at[2] || at[2] == '=' || at[2] == ':'))
            return true;
    return false;
}

/* As "adl_glc::INST_RETIRED" does, which then asks for the count on that kind of core alone. */
static bool names_its_pmu(const char *counter)
{
    const char *component_end = strstr(counter, ":::");
    const char *name = component_end ? component_end + strlen(":::") : counter;
    return strstr(name, "::") && !starts_with(name, "perf") && !starts_with(name, "ix86arch");
}

/* PAPI's default domain leaves the kernel out, where many software events happen. */
static const char *add_in_its_domain(const set_t *set, const char *counter, event_t *event)
{
    if (event->is_software && !names_its_domain(counter)) {
        char name[PAPI_HUGE_STR_LEN];
        snprintf(name, sizeof name, "%s:u=1:k=1", counter);
        int code;
        if (PAPI_event_name_to_code(name, &code) == PAPI_OK &&
            PAPI_add_event(set->handle, code) == PAPI_OK) {
            event->code = code;
            return NULL;
        }
        if (event->only_in_kernel)
            return "it happens in the kernel, where kernel.perf_event_paranoid forbids counting";
    }
    return reason(PAPI_add_event(set->handle, event->code));
}

static const char *add_to_set(set_t *set, const char *counter, int code)
{
    const PAPI_component_info_t *component = PAPI_get_component_info(set->component);
    event_t event = describe(code, component);
    if (strcmp(component->name, "perf_event") == 0 && !event.is_software &&
        pp_core_kinds()->count && !names_its_pmu(counter))
        return "PAPI would count it on only one of this processor's kinds of core";
    if (event.nb_descriptors && !pp_descriptors_take(event.nb_descriptors))
        return pp_descriptors_are_short;
    if (event.nb_descriptors && !set->nb_descriptors)
        set->first_descriptor = pp_descriptor_next();
    const char *problem = add_in_its_domain(set, counter, &event);
    if (problem) {
        pp_descriptors_give_back(event.nb_descriptors);
        return problem;
    }
    set->nb_descriptors += event.nb_descriptors;
    set->reads_by_call |= event.is_software || set->attached_to || !component->fast_counter_read;
    set->codes[set->count] = event.code;
    return NULL;
}

static const char *add(void *opaque, const char *counter)
{
    group_t *group = opaque;
    int code, component;
    const char *problem = start_library();
    if (problem || (problem = reason(PAPI_event_name_to_code(counter, &code))))
        return problem;
    if ((component = PAPI_get_event_component(code)) < 0)
        return reason(component);
    set_t *set = group->sets;
    while (set < group->sets + group->nb_sets && set->component != component)
        set++;
    if (set == group->sets + MAX_SETS)
        return "the counters are of too many components";
    if (set == group->sets + group->nb_sets) {
        if ((problem = open_set(set, component)))
            return problem;
        group->nb_sets++;
    }
    if ((problem = add_to_set(set, counter, code)))
        return problem;
    set->positions[set->count++] = group->nb_counters++;
    return NULL;
}

static const char *start(void *opaque)
{
    group_t *group = opaque;
    for (set_t *set = group->sets; set < group->sets + group->nb_sets; set++) {
        int status = set->count ? PAPI_start(set->handle) : PAPI_OK;
        if (status != PAPI_OK)
            return reason(status);
        set->running = set->count > 0;
        if (set->nb_descriptors)
            set->first_id = pp_descriptor_counter_id(set->first_descriptor);
    }
    return NULL;
}

static bool has_its_descriptors(const set_t *set)
{
    return !set->first_id || pp_descriptor_counter_id(set->first_descriptor) == set->first_id;
}

static bool is_ours(const set_t *set)
{
    int codes[PP_MAX_COUNTERS + 1], count = set->count + 1;
    PAPI_option_t option;
    option.attach = (PAPI_attach_option_t){.eventset = set->handle};
    return PAPI_is_initialized() != PAPI_NOT_INITED &&
           PAPI_list_events(set->handle, codes, &count) == PAPI_OK && count == set->count &&
           memcmp(codes, set->codes, count * sizeof *codes) == 0 &&
           (!set->attached_to ||
            (PAPI_get_opt(PAPI_ATTACH, &option) > 0 && option.attach.tid == set->attached_to));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): all sources have this signature. */
static bool read_group(void *opaque, int64_t *values, uint64_t *partial)
{
    (void)partial;
    const group_t *group = opaque;
    for (const set_t *set = group->sets; set < group->sets + group->nb_sets; set++) {
        long long counts[PP_MAX_COUNTERS];
        if (!set->running)
            continue;
        if (!is_ours(set) || (set->reads_by_call && !has_its_descriptors(set)) ||
            PAPI_read(set->handle, counts) != PAPI_OK)
            return false;
        for (int i = 0; i < set->count; i++)
            values[set->positions[i]] = counts[i];
    }
    return true;
}

static void close_group(void *opaque)
{
    group_t *group = opaque;
    for (set_t *set = group->sets; set < group->sets + group->nb_sets; set++) {
        long long counts[PP_MAX_COUNTERS];
        pp_descriptors_give_back(set->nb_descriptors);
        if (!is_ours(set) || !has_its_descriptors(set))
            continue;
        if (set->running)
            PAPI_stop(set->handle, counts);
        PAPI_cleanup_eventset(set->handle);
        PAPI_destroy_eventset(&set->handle);
    }
}

const pp_source_t pp_source_papi = {"PAPI", sizeof(group_t), add, start, read_group, close_group};
