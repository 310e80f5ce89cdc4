/* The regions of suspended tasks and fibers. They are found by the task's identity, as a host may
 * resume a task with another parsec_prof_task_t than it suspended it with. */
#include "base/containers/hash.h"
#include "parsec_prof/format/record.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/regions/regions.h"

#include <parsec_prof/region.h>
#include <sched.h>
#include <stdlib.h>

enum { BUCKET_BITS = 16 };

typedef struct parked {
    struct parked *next;
    parsec_prof_span_t task;
    size_t count;
    pp_region_frame_t frames[]; /* the outermost first */
} parked_t;

/* Lists, the newest first. Whoever works on one leaves `&taken` in its place. */
static _Atomic(parked_t *) buckets[1 << BUCKET_BITS];
static parked_t taken;
atomic_bool pp_regions_were_parked;

static _Atomic(parked_t *) *bucket_of(const parsec_prof_span_t *task)
{
    uint64_t hash = task->id + ((uint64_t)task->type << 44) + ((uint64_t)task->taskpool << 28);
    return &buckets[pp_hash_bits(hash, BUCKET_BITS)];
}

static parked_t *take(_Atomic(parked_t *) *bucket)
{
    parked_t *list;
    while ((list = atomic_exchange(bucket, &taken)) == &taken)
        sched_yield();
    return list;
}

void pp_regions_park(const parsec_prof_span_t *task, uint32_t depth)
{
    PP_KEEP_ERRNO;
    size_t count = pp_regions_depth() - depth;
    parked_t *parked = malloc(sizeof *parked + count * sizeof *parked->frames);
    if (parked) {
        *parked = (parked_t){.task = *task, .count = count};
        memcpy(parked->frames, pp_regions.bottom + depth + 1, count * sizeof *parked->frames);
    }
    while (count-- > 0)
        pp_region_close(parked ? PP_SUSPEND : PP_END);
    if (!parked) {
        parsec_prof_warn("no memory to keep the regions of a suspended task; they end here");
        PP_MISSED_ONCE("Some regions end where they were suspended, as memory ran out.");
        return;
    }
    if (!pp_regions_were_parked)
        pp_regions_were_parked = true;
    _Atomic(parked_t *) *bucket = bucket_of(task);
    parked->next = take(bucket);
    atomic_store(bucket, parked);
}

static parked_t *remove_parked(const parsec_prof_span_t *task)
{
    _Atomic(parked_t *) *bucket = bucket_of(task);
    /* Relaxed: the host has ordered the suspension before the resumption. */
    if (!pp_regions_may_be_parked() || !atomic_load_explicit(bucket, memory_order_relaxed))
        return NULL;
    parked_t *list = take(bucket), **link = &list;
    while (*link && memcmp(&(*link)->task, task, sizeof *task) != 0)
        link = &(*link)->next;
    parked_t *found = *link;
    if (found)
        *link = found->next;
    atomic_store(bucket, list);
    return found;
}

/* A region that was neither recorded nor shown stays so: its decision was not kept. */
static void reopen(const pp_region_frame_t *frame)
{
    uint32_t decision = frame->flags & PP_TYPE_DECISION;
    if (!(frame->flags & (PP_FRAME_RECORDED | PP_FRAME_DROPPED | PP_FRAME_SHOWN)))
        decision |= PP_TYPE_UNLISTED;
    if (frame->type)
        pp_region_open(frame->type, decision, frame->id, PP_RESUME);
}

void pp_regions_unpark(const parsec_prof_span_t *task)
{
    parked_t *parked = remove_parked(task);
    if (!parked)
        return;
    PP_KEEP_ERRNO;
    for (size_t i = 0; i < parked->count; i++)
        reopen(&parked->frames[i]);
    free(parked);
}

/* No task has the type 0. */
static parsec_prof_span_t identity_of(uint64_t fiber)
{
    return (parsec_prof_span_t){.id = fiber};
}

unsigned parsec_prof_regions_depth(void)
{
    return pp_regions_depth();
}

void parsec_prof_regions_suspend(uint64_t fiber, unsigned depth)
{
    PP_KEEP_ERRNO;
    const parsec_prof_span_t identity = identity_of(fiber);
    free(remove_parked(&identity));
    if (pp_regions_depth() > depth)
        pp_regions_park(&identity, depth);
}

void parsec_prof_regions_resume(uint64_t fiber)
{
    const parsec_prof_span_t identity = identity_of(fiber);
    pp_regions_unpark(&identity);
}

void pp_regions_forget_parked(void)
{
    for (size_t i = 0; pp_regions_were_parked && i < sizeof buckets / sizeof *buckets; i++)
        if (buckets[i] == &taken)
            buckets[i] = NULL;
}
