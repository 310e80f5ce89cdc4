/* The default software counters from the thread's own accounting, which needs no permission. */
#include "mca/pins/papi/source.h"

#include <strings.h>
#include <sys/resource.h>
#include <time.h>

typedef int64_t reader_fn(void);

typedef struct {
    reader_fn *readers[PP_MAX_COUNTERS];
    size_t count;
} group_t;

static int64_t task_clock(void)
{
    struct timespec time;
    if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) != 0)
        return -1;
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t page_faults(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_minflt + usage.ru_majflt : -1;
}

static const char *add(void *opaque, const char *counter)
{
    group_t *group = opaque;
    if (strcasecmp(counter, "perf::TASK-CLOCK") == 0)
        group->readers[group->count++] = task_clock;
    else if (strcasecmp(counter, "perf::PAGE-FAULTS") == 0)
        group->readers[group->count++] = page_faults;
    else
        return "the thread's accounting does not have it";
    return NULL;
}

static bool read_group(void *opaque, int64_t *values)
{
    const group_t *group = opaque;
    for (size_t i = 0; i < group->count; i++)
        if ((values[i] = group->readers[i]()) < 0)
            return false;
    return true;
}

const pp_source_t pp_source_usage = {
    .name = "thread accounting", .group_size = sizeof(group_t), .add = add, .read = read_group};
