/* Software counters from the thread's own accounting, which needs no permission or descriptor. */
#include "mca/pins/papi/source.h"

#include <strings.h>
#include <sys/resource.h>
#include <time.h>

typedef enum { CLOCK, FAULTS, MINOR_FAULTS, MAJOR_FAULTS, SWITCHES, NB_QUANTITIES } quantity_t;

static const struct {
    const char *name;
    quantity_t quantity;
} known[] = {{"perf::TASK-CLOCK", CLOCK},          {"perf::CPU-CLOCK", CLOCK},
             {"perf::PAGE-FAULTS", FAULTS},        {"perf::MINOR-FAULTS", MINOR_FAULTS},
             {"perf::MAJOR-FAULTS", MAJOR_FAULTS}, {"perf::CONTEXT-SWITCHES", SWITCHES}};

typedef struct {
    quantity_t quantities[PP_MAX_COUNTERS];
    size_t count;
    bool needs_clock, needs_usage;
} group_t;

static const char *add(void *opaque, const char *counter)
{
    group_t *group = opaque;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcasecmp(counter, known[i].name) != 0)
            continue;
        group->quantities[group->count++] = known[i].quantity;
        group->needs_clock |= known[i].quantity == CLOCK;
        group->needs_usage |= known[i].quantity != CLOCK;
        return NULL;
    }
    return "the thread's accounting does not have it";
}

/* NOLINTNEXTLINE(readability-non-const-parameter): all sources have this signature. */
static bool read_group(void *opaque, int64_t *values, uint64_t *partial)
{
    (void)partial;
    const group_t *group = opaque;
    struct timespec time = {0};
    struct rusage usage = {0};
    if ((group->needs_clock && clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) != 0) ||
        (group->needs_usage && getrusage(RUSAGE_THREAD, &usage) != 0))
        return false;
    const int64_t all[NB_QUANTITIES] = {[CLOCK] = (int64_t)time.tv_sec * 1000000000 + time.tv_nsec,
                                        [FAULTS] = usage.ru_minflt + usage.ru_majflt,
                                        [MINOR_FAULTS] = usage.ru_minflt,
                                        [MAJOR_FAULTS] = usage.ru_majflt,
                                        [SWITCHES] = usage.ru_nvcsw + usage.ru_nivcsw};
    for (size_t i = 0; i < group->count; i++)
        values[i] = all[group->quantities[i]];
    return true;
}

const pp_source_t pp_source_usage = {
    .name = "thread accounting", .group_size = sizeof(group_t), .add = add, .read = read_group};
