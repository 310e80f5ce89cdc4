/* The kernel's generic counters, under PAPI's names for them, as one perf_event group. With several
 * kinds of core, the hardware counters form a group on each kind, and their counts are added. */
#include "mca/pins/papi/source.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HARDWARE(name) PERF_COUNT_HW_##name, PERF_TYPE_HARDWARE
#define SOFTWARE(name) PERF_COUNT_SW_##name, PERF_TYPE_SOFTWARE

typedef struct {
    const char *name;
    uint64_t config;
    uint32_t type;
    bool in_kernel; /* it never happens in user mode */
} generic_t;

static const generic_t known[] = {
    {"PAPI_TOT_CYC", HARDWARE(CPU_CYCLES), false},
    {"PAPI_TOT_INS", HARDWARE(INSTRUCTIONS), false},
    {"PAPI_REF_CYC", HARDWARE(REF_CPU_CYCLES), false},
    {"PAPI_BR_INS", HARDWARE(BRANCH_INSTRUCTIONS), false},
    {"perf::CYCLES", HARDWARE(CPU_CYCLES), false},
    {"perf::INSTRUCTIONS", HARDWARE(INSTRUCTIONS), false},
    {"perf::CACHE-REFERENCES", HARDWARE(CACHE_REFERENCES), false},
    {"perf::CACHE-MISSES", HARDWARE(CACHE_MISSES), false},
    {"perf::BRANCHES", HARDWARE(BRANCH_INSTRUCTIONS), false},
    {"perf::BRANCH-MISSES", HARDWARE(BRANCH_MISSES), false},
    {"perf::TASK-CLOCK", SOFTWARE(TASK_CLOCK), false},
    {"perf::CPU-CLOCK", SOFTWARE(CPU_CLOCK), false},
    {"perf::PAGE-FAULTS", SOFTWARE(PAGE_FAULTS), false},
    {"perf::MINOR-FAULTS", SOFTWARE(PAGE_FAULTS_MIN), false},
    {"perf::MAJOR-FAULTS", SOFTWARE(PAGE_FAULTS_MAJ), false},
    {"perf::CONTEXT-SWITCHES", SOFTWARE(CONTEXT_SWITCHES), true},
    {"perf::CPU-MIGRATIONS", SOFTWARE(CPU_MIGRATIONS), true},
};

typedef struct {
    int fd;
    uint64_t id;
    bool is_above_limit;
    uint8_t position; /* among the source's values */
} event_t;

/* The thread's time on a core, and the part of it for which a group counted. */
typedef struct {
    uint64_t enabled, running;
} times_t;

typedef struct {
    event_t events[PP_MAX_COUNTERS]; /* the first leads the others */
    size_t count;
    uint64_t positions; /* as a mask */
    times_t times;      /* at the last read */
} perf_group_t;

typedef struct {
    perf_group_t anywhere, by_kind[PP_MAX_CORE_KINDS];
    size_t count;
} group_t;

/* Software events also happen while the kernel works for the thread. As `perf stat` does, they are
 * counted there too where that is allowed. */
static int open_descriptor(const generic_t *counter, uint32_t pmu, int leader)
{
    enum { PMU_SHIFT = 32 };
    /* Pinned: if others take the hardware, reads fail instead of counting a part. */
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = counter->type,
                                    .config = (uint64_t)pmu << PMU_SHIFT | counter->config,
                                    .read_format = PERF_FORMAT_GROUP |
                                                   PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .disabled = leader < 0,
                                    .pinned = leader < 0,
                                    .exclude_kernel = counter->type != PERF_TYPE_SOFTWARE,
                                    .exclude_hv = 1};
    long fd = syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && !event.exclude_kernel && !counter->in_kernel) {
        event.exclude_kernel = 1;
        fd = syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
    }
    return (int)fd;
}

static const char *open_event(perf_group_t *group, const generic_t *counter, uint32_t pmu,
                              size_t position)
{
    int fd = open_descriptor(counter, pmu, group->count ? group->events[0].fd : -1);
    if (fd < 0)
        return errno == EMFILE ? pp_descriptors_are_short : strerror(errno);
    bool is_spared = pp_descriptors_take(1);
    if (!is_spared && (fd = pp_descriptor_move_above_limit(fd)) < 0)
        return pp_descriptors_are_short;
    group->events[group->count++] =
        (event_t){fd, pp_descriptor_counter_id(fd), !is_spared, (uint8_t)position};
    group->positions |= (uint64_t)1 << position;
    return NULL;
}

static bool is_open(const event_t *event)
{
    return pp_descriptor_counter_id(event->fd) == event->id;
}

static void close_last_event(perf_group_t *group)
{
    const event_t *event = &group->events[--group->count];
    group->positions &= ~((uint64_t)1 << event->position);
    if (is_open(event))
        close(event->fd);
    if (!event->is_above_limit)
        pp_descriptors_give_back(1);
}

static const char *open_on_all_kinds(group_t *group, const generic_t *counter)
{
    const pp_core_kinds_t *kinds = pp_core_kinds();
    if (counter->type != PERF_TYPE_HARDWARE || !kinds->count)
        return open_event(&group->anywhere, counter, 0, group->count);
    for (size_t i = 0; i < kinds->count; i++) {
        const char *problem = open_event(&group->by_kind[i], counter, kinds->pmus[i], group->count);
        if (problem) {
            while (i > 0)
                close_last_event(&group->by_kind[--i]);
            return problem;
        }
    }
    return NULL;
}

static const char *add(void *opaque, const char *counter)
{
    group_t *group = opaque;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcasecmp(counter, known[i].name) != 0)
            continue;
        const char *problem = open_on_all_kinds(group, &known[i]);
        group->count += !problem;
        return problem;
    }
    return "it is none of the kernel's generic counters";
}

static bool enable(const perf_group_t *group)
{
    return !group->count || ioctl(group->events[0].fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

static const char *start(void *opaque)
{
    const group_t *group = opaque;
    for (size_t i = 0; i < PP_MAX_CORE_KINDS; i++)
        if (!enable(&group->by_kind[i]))
            return strerror(errno);
    return enable(&group->anywhere) ? NULL : strerror(errno);
}

/* Adds the group's counts to `values`, and gives the times since its last read. */
static bool read_one(perf_group_t *group, int64_t *values, times_t *passed)
{
    struct {
        uint64_t count;
        times_t times;
        int64_t values[PP_MAX_COUNTERS];
    } data;
    size_t size = sizeof data - (PP_MAX_COUNTERS - group->count) * sizeof *data.values;
    if (!is_open(&group->events[0]) || read(group->events[0].fd, &data, size) != (ssize_t)size)
        return false;
    for (size_t i = 0; i < group->count; i++)
        values[group->events[i].position] += data.values[i];
    *passed = (times_t){data.times.enabled - group->times.enabled,
                        data.times.running - group->times.running};
    group->times = data.times;
    return true;
}

/* Reads groups that have the same counters, and that should have taken turns all the time. As they
 * are read one after the other, their times need not add up exactly. */
static bool read_together(perf_group_t *groups, size_t most, int64_t *values, uint64_t *partial)
{
    enum { SKEW_NS = 100000 };
    times_t passed, total = {UINT64_MAX, 0};
    size_t count = 0;
    for (; count < most && groups[count].count; count++) {
        if (!read_one(&groups[count], values, &passed))
            return false;
        total.enabled = passed.enabled < total.enabled ? passed.enabled : total.enabled;
        total.running += passed.running;
    }
    uint64_t slack = count > 1 ? (total.running < SKEW_NS ? total.running : SKEW_NS) : 0;
    if (total.running + slack < total.enabled)
        *partial |= groups->positions;
    return true;
}

static bool read_group(void *opaque, int64_t *values, uint64_t *partial)
{
    group_t *group = opaque;
    memset(values, 0, group->count * sizeof *values);
    return read_together(&group->anywhere, 1, values, partial) &&
           read_together(group->by_kind, PP_MAX_CORE_KINDS, values, partial);
}

static void close_group(void *opaque)
{
    group_t *group = opaque;
    while (group->anywhere.count > 0)
        close_last_event(&group->anywhere);
    for (size_t i = 0; i < PP_MAX_CORE_KINDS; i++)
        while (group->by_kind[i].count > 0)
            close_last_event(&group->by_kind[i]);
}

const pp_source_t pp_source_kernel = {"perf_event", sizeof(group_t), add,
                                      start,        read_group,      close_group};
