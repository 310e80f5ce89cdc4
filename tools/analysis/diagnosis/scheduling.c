/* Works out when a thread could have run its code, but stood in the kernel's run queue.
 *
 * The trace only has each thread's sums over intervals of some milliseconds. Sleep in an interval
 * is taken to be that of its own code first, and the queue's time is spread over all that is left.
 * So a rank that is preempted while it spins in a call, and sleeps in its own code, has no stall.
 */
#include "tools/analysis/diagnosis/diagnosis.h"

/* About so much of our I/O thread's time goes into opening and closing the trace, when it is in no
 * worker's way. */
enum { IO_OUTSIDE_NS = 10000000 };

struct interval {
    int64_t begin, end;
    int64_t on_cpu, in_queue, asleep;
    int64_t own, active, in_calls; /* the second is own code and the runtime */
    int64_t queue_left;            /* what the delays of ready tasks have left of `in_queue` */
    uint32_t next;                 /* of its stream, plus 1 */
};

/* Each is an index plus 1, or 0. */
struct interval_list {
    uint32_t first, last, current;
};

void scheduling_add(scheduling_t *scheduling, size_t nb_streams, uint32_t stream,
                    const dbp_scheduling_t *item)
{
    if (!scheduling->by_stream)
        scheduling->by_stream =
            allocate(&scheduling->error, nb_streams, sizeof(struct interval_list));
    interval_t interval = {item->begin, item->end, item->on_cpu, item->in_queue,
                           .asleep = item->end - item->begin - item->on_cpu - item->in_queue};
    if (!scheduling->by_stream || !large_add(scheduling, &scheduling->intervals, interval))
        return;
    struct interval_list *list = &scheduling->by_stream[stream];
    uint32_t number = (uint32_t)scheduling->intervals.count;
    *(list->last ? &scheduling->intervals.items[list->last - 1].next : &list->first) = number;
    list->last = number;
}

/* Gives the next interval that a stretch overlaps, and moves the stretch's begin past it. */
static interval_t *next_overlap(scheduling_t *scheduling, uint32_t stream, extent_t *stretch,
                                int64_t *overlap)
{
    uint32_t *current = scheduling->by_stream ? &scheduling->by_stream[stream].current : NULL;
    for (; current && *current && stretch->begin < stretch->end;) {
        interval_t *interval = &scheduling->intervals.items[*current - 1];
        if (interval->end <= stretch->begin) {
            *current = interval->next;
            continue;
        }
        *overlap = least(interval->end, stretch->end) - most(interval->begin, stretch->begin);
        stretch->begin = interval->end;
        return *overlap >= 0 ? interval : NULL;
    }
    return NULL;
}

static void add_stretch(scheduling_t *scheduling, uint32_t stream, extent_t stretch, state_t state)
{
    int64_t overlap;
    for (interval_t *interval; (interval = next_overlap(scheduling, stream, &stretch, &overlap));) {
        bool is_own = state == STATE_TASK || state == STATE_REGION;
        interval->own += is_own ? overlap : 0;
        interval->active += is_own || state == STATE_RUNTIME ? overlap : 0;
        interval->in_calls += state == STATE_COMMUNICATION ? overlap : 0;
    }
}

static double stalled_share(const interval_t *interval)
{
    double runnable = (double)most(interval->active - interval->asleep, 0);
    return ratio(runnable, (double)interval->active) *
           ratio((double)interval->in_queue, (double)(interval->in_queue + interval->on_cpu));
}

/* Calls spin, so the only sleep that cannot be put down to own code is that of other waits. */
static void sum_stream(model_t *model, uint32_t stream)
{
    scheduling_t *scheduling = model->scheduling;
    worker_states_t *states = &model->result->by_stream[stream];
    struct interval_list *list = &scheduling->by_stream[stream];
    list->current = list->first;
    states->is_scheduled = list->first;
    for (uint32_t number = list->first; number;) {
        interval_t *interval = &scheduling->intervals.items[number - 1];
        int64_t length = interval->on_cpu + interval->in_queue + interval->asleep;
        int64_t idle = length - interval->own - interval->in_calls;
        states->asleep += clamp(interval->asleep - idle, 0, interval->own);
        states->on_cpu += interval->on_cpu;
        states->in_queue += interval->in_queue;
        interval->queue_left = interval->in_queue;
        number = interval->next;
    }
}

void scheduling_measure(model_t *model)
{
    scheduling_t *scheduling = model->scheduling;
    size_t nb_streams = model->analysis->workers.streams.count;
    if (!scheduling->intervals.count)
        return;
    for (size_t i = 0; i < scheduling->intervals.count; i++) {
        interval_t *interval = &scheduling->intervals.items[i];
        interval->begin = run_clock(model->tally, interval->begin);
        interval->end = run_clock(model->tally, interval->end);
    }
    for (size_t i = 0; i < nb_streams; i++)
        scheduling->by_stream[i].current = scheduling->by_stream[i].first;
    stopwatch_t *watches = allocate(&model->error, nb_streams, sizeof *watches);
    timeline_reader_t reader = timeline_read(model->timeline);
    for (const change_t *change = &reader.change; watches && timeline_next(&reader);) {
        stopwatch_t *watch = &watches[change->stream];
        if (change->kind >= NB_STATES)
            continue;
        if (watch->state != STATE_IDLE)
            add_stretch(scheduling, change->stream, (extent_t){watch->since, change->time},
                        watch->state);
        stopwatch_switch(watch, change->time, change->kind);
    }
    free(watches);
    for (uint32_t stream = 0; stream < nb_streams; stream++)
        sum_stream(model, stream);
    for (size_t i = 0; i < model->analysis->workers.ranks.count; i++) {
        const rank_figures_t *rank = &model->analysis->workers.ranks.items[i];
        int64_t in_queue = 0;
        for (size_t k = 0; k < rank->node->nb_streams; k++)
            in_queue += model->result->by_stream[rank->first_stream + k].in_queue;
        model->ranks[i].io_share =
            ratio((double)clamp(losses_io_time(rank->node) - IO_OUTSIDE_NS, 0, in_queue),
                  (double)in_queue);
    }
}

int64_t scheduling_stall(model_t *model, uint32_t stream, int64_t begin, int64_t end)
{
    extent_t stretch = {begin, end};
    int64_t overlap;
    double stall = 0;
    for (interval_t *interval;
         (interval = next_overlap(model->scheduling, stream, &stretch, &overlap));)
        stall += stalled_share(interval) * (double)overlap;
    return (int64_t)stall;
}

int64_t scheduling_delay(model_t *model, uint32_t stream, int64_t begin, int64_t end)
{
    extent_t stretch = {begin, end};
    int64_t overlap, delay = 0;
    for (interval_t *interval;
         (interval = next_overlap(model->scheduling, stream, &stretch, &overlap));) {
        int64_t taken = clamp(interval->queue_left, 0, overlap);
        interval->queue_left -= taken;
        delay += taken;
    }
    return delay;
}

void scheduling_free(scheduling_t *scheduling)
{
    large_free(&scheduling->intervals);
    free(scheduling->by_stream);
}
