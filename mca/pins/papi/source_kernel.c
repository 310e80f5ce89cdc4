/* The kernel's generic counters, under PAPI's names for them, as one perf_event group. */
#include "mca/pins/papi/source.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HARDWARE(name) PERF_COUNT_HW_##name, PERF_TYPE_HARDWARE
#define SOFTWARE(name) PERF_COUNT_SW_##name, PERF_TYPE_SOFTWARE

static const struct {
    const char *name;
    uint64_t config;
    uint32_t type;
    bool in_kernel; /* it never happens in user mode, which is all that the others count */
} known[] = {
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
    int fds[PP_MAX_COUNTERS]; /* the first leads the group */
    size_t count;
} group_t;

static const char *add(void *opaque, const char *counter)
{
    group_t *group = opaque;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcasecmp(counter, known[i].name) != 0)
            continue;
        /* Pinned: if others take the hardware, reads fail instead of counting a part. */
        struct perf_event_attr event = {.size = sizeof event,
                                        .type = known[i].type,
                                        .config = known[i].config,
                                        .read_format = PERF_FORMAT_GROUP,
                                        .disabled = group->count == 0,
                                        .pinned = group->count == 0,
                                        .exclude_kernel = !known[i].in_kernel,
                                        .exclude_hv = 1};
        long fd = syscall(SYS_perf_event_open, &event, 0, -1, group->count ? group->fds[0] : -1,
                          PERF_FLAG_FD_CLOEXEC);
        if (fd < 0)
            return strerror(errno);
        group->fds[group->count++] = (int)fd;
        return NULL;
    }
    return "it is none of the kernel's generic counters";
}

static const char *start(void *opaque)
{
    const group_t *group = opaque;
    return ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 ? NULL : strerror(errno);
}

static bool read_group(void *opaque, int64_t *values)
{
    const group_t *group = opaque;
    int64_t words[1 + PP_MAX_COUNTERS]; /* their number comes first */
    ssize_t size = (ssize_t)((1 + group->count) * sizeof *words);
    if (read(group->fds[0], words, size) != size)
        return false;
    memcpy(values, words + 1, group->count * sizeof *values);
    return true;
}

static void close_group(void *opaque)
{
    group_t *group = opaque;
    while (group->count > 0)
        close(group->fds[--group->count]);
}

const pp_source_t pp_source_kernel = {"perf_event", sizeof(group_t), add,
                                      start,        read_group,      close_group};
