/* Makes a rank's scheduling items of its threads' readings. The kernel adds a wait in the run queue
 * only when it is over, so an interval can have more than fits. The excess goes to the intervals
 * before it, and what they have no room for, to those after it. */
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>
#include <sys/param.h>

typedef struct {
    int64_t on_cpu, in_queue;
} excess_t;

/* Adds the excess to the interval, and takes back what does not fit. */
static void fit(dbp_scheduling_t *interval, excess_t *excess)
{
    int64_t length = interval->end - interval->begin;
    int64_t on_cpu = dbp_bounded(interval->on_cpu + excess->on_cpu);
    int64_t in_queue = dbp_bounded(interval->in_queue + excess->in_queue);
    interval->on_cpu = MIN(on_cpu, length);
    interval->in_queue = MIN(in_queue, length - interval->on_cpu);
    *excess = (excess_t){on_cpu - interval->on_cpu, in_queue - interval->in_queue};
}

static void spread_excess(dbp_scheduling_t *intervals, size_t count)
{
    excess_t excess = {0};
    for (size_t i = count; i-- > 0;)
        fit(&intervals[i], &excess);
    for (size_t i = 0; i < count; i++)
        fit(&intervals[i], &excess);
}

static int64_t growth(int64_t from, int64_t to)
{
    return MAX(dbp_bounded_difference(to, from), 0);
}

/* Adds the intervals of one stream, leaving out any that would overlap. False without memory. */
static bool add_intervals(pass_t *pass, int32_t stream, const source_cpu_reading_t *readings,
                          size_t count)
{
    size_t first = pass->scheduling.count;
    int64_t reached = INT64_MIN;
    for (size_t i = 1; i < count; i++) {
        const source_cpu_reading_t *from = &readings[i - 1], *to = &readings[i];
        dbp_scheduling_t interval = {.begin = dbp_clock_time(&pass->rank->clock, from->time),
                                     .end = dbp_clock_time(&pass->rank->clock, to->time),
                                     .on_cpu = growth(from->on_cpu, to->on_cpu),
                                     .in_queue = growth(from->in_queue, to->in_queue),
                                     .stream = stream};
        if (!to->is_first && interval.begin >= reached && interval.end > interval.begin) {
            if (!pp_array_add(&pass->scheduling, interval))
                return false;
            reached = interval.end;
        }
        if ((to->is_first || i + 1 == count) && pass->scheduling.count > first) {
            spread_excess(&pass->scheduling.items[first], pass->scheduling.count - first);
            first = pass->scheduling.count;
        }
    }
    return true;
}

int dbp_scheduling_load(pass_t *pass)
{
    const source_format_t *format = pass->rank->format;
    for (uint32_t i = 0; format->scan_cpu_readings && i < pass->rank->streams.count; i++) {
        const source_cpu_reading_t *readings;
        size_t count = format->scan_cpu_readings(pass->scan, i, &readings);
        if (!add_intervals(pass, (int32_t)i, readings, count))
            return -ENOMEM;
    }
    return 0;
}

bool dbp_scheduling_next(pass_t *pass, const dbp_item_t **item)
{
    while (pass->next_scheduling < pass->scheduling.count) {
        const dbp_scheduling_t *interval = &pass->scheduling.items[pass->next_scheduling++];
        if (interval->end < pass->run->from || interval->begin > pass->run->to)
            continue;
        pass->made_item = (dbp_item_t){
            .kind = DBP_ITEM_SCHEDULING, .rank = pass->rank->node.rank, .scheduling = *interval};
        *item = &pass->made_item;
        return true;
    }
    return false;
}
