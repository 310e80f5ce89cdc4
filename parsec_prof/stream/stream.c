/* Opens and closes streams, and makes them known to each trace. */
#include "parsec_prof/stream/stream.h"

#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/writer/writer.h"

#include <parsec_prof/record.h>
#include <parsec_prof/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

PP_THREAD_LOCAL parsec_prof_stream_t *pp_bound_stream;
static PP_THREAD_LOCAL parsec_prof_stream_t *own_stream;

/* `used`, as callers name it in assembly, which link-time optimisation does not read. */
__attribute__((used)) PP_THREAD_LOCAL parsec_prof_scope_tally_t *parsec_prof_scope_tallies;

static void set_bound(parsec_prof_stream_t *stream)
{
    parsec_prof_scope_tallies = NULL;
    pp_bound_stream = stream;
}

parsec_prof_stream_t *pp_all_streams;

static struct {
    parsec_prof_stream_t *free;
    size_t nb_open;
    pp_arena_t arena;
    pthread_key_t key; /* whose destructor closes a thread's own stream */
    bool has_key;
} streams;

bool pp_stream_is_declared(const parsec_prof_stream_t *stream)
{
    return pp_writer && stream->number_trace == pp_writer->serial;
}

/* A thread's own stream is only ever declared by that thread. */
static bool declare(parsec_prof_stream_t *stream)
{
    if (pp_writer->nb_streams == PARSEC_PROF_MAX_STREAMS) {
        pp_fault(&pp_writer->fault, E2BIG,
                 "%s has %d streams, which is the limit; the events of further ones are dropped",
                 pp_writer->output.path, PARSEC_PROF_MAX_STREAMS);
        return false;
    }
    char thread[32];
    snprintf(thread, sizeof thread, "thread %d", pp_thread_id());
    int64_t number = pp_writer->nb_streams;
    pp_meta_t meta = {PP_META_STREAM,
                      {number, stream->role, stream->flags},
                      {stream->name ? stream->name : thread}};
    if (pp_writer_log(pp_writer, &meta) < 0)
        return false;
    stream->number = pp_writer->nb_streams++;
    stream->number_trace = pp_writer->serial;
    pp_notes_replay(&stream->notes, &number);
    pp_owner_declared(stream);
    return true;
}

/* Returns 0 or an errno value. */
static int make_stream(parsec_prof_stream_t **result)
{
    if (streams.nb_open == PARSEC_PROF_MAX_OPEN_STREAMS)
        return E2BIG;
    parsec_prof_stream_t *stream = streams.free;
    if (stream) {
        streams.free = stream->next_free;
    } else {
        if (!(stream = pp_arena_take(&streams.arena, sizeof *stream)))
            return ENOMEM;
        stream->next = pp_all_streams;
        pp_store_release(&pp_all_streams, stream); /* to pp_streams_quiesce() */
    }
    streams.nb_open++;
    stream->role = stream->flags = stream->retry_in = 0;
    stream->supplied_time = stream->tentative.type = 0;
    stream->owner = (pp_owner_t){0};
    stream->is_open = true;
    *result = stream;
    return 0;
}

parsec_prof_stream_t *parsec_prof_stream_open(const char *name, parsec_prof_stream_role_t role,
                                              unsigned flags)
{
    PP_KEEP_ERRNO;
    if (pp_check_text("a stream's name", name, PARSEC_PROF_MAX_NAME) < 0)
        return NULL;
    if ((unsigned)role > PARSEC_PROF_STREAM_DEVICE || flags > PARSEC_PROF_STREAM_SUPPLIED_TIME) {
        pp_fail(EINVAL, "stream '%.200s': unknown role or flags", name);
        return NULL;
    }
    PP_DEFER_SIGNALS;
    char *copy = strdup(name);
    parsec_prof_stream_t *stream = NULL;
    pp_lock(PP_LOCK_DEFINITIONS);
    int error = copy ? make_stream(&stream) : ENOMEM;
    if (stream) {
        stream->name = copy;
        stream->role = role;
        stream->flags = flags;
        pp_owner_opened(stream);
        if (pp_writer)
            declare(stream); /* now, since a worker that stays idle is part of the picture */
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
    if (error == E2BIG)
        pp_fail(error, "stream '%.200s': %d streams are open, which is the limit", name,
                PARSEC_PROF_MAX_OPEN_STREAMS);
    else if (error)
        pp_fail(error, "no memory to open the stream '%.200s'", name);
    if (!stream)
        free(copy);
    return stream;
}

void parsec_prof_stream_close(parsec_prof_stream_t *stream)
{
    PP_KEEP_ERRNO;
    if (!stream)
        return;
    pp_stream_settle(stream);
    if (own_stream == stream)
        own_stream = NULL;
    if (pp_bound_stream == stream)
        set_bound(own_stream);
    pp_lock(PP_LOCK_DEFINITIONS);
    if (stream->is_open) {
        pp_owner_release(stream);
        pp_store_relaxed(&stream->limit, 0);
        if (pp_writer && stream->ring_trace == pp_writer->serial)
            pp_ring_give_back(pp_writer, stream->ring);
        stream->ring_trace = stream->number_trace = 0;
        stream->is_open = false;
        free(stream->name);
        stream->name = NULL;
        pp_notes_clear(&stream->notes);
        pp_store_release(&stream->busy, 0); /* a thread can end in a handler that interrupted it */
        stream->next_free = streams.free;
        streams.free = stream;
        streams.nb_open--;
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
}

static void close_own_stream(void *unused)
{
    (void)unused;
    parsec_prof_stream_close(own_stream);
}

parsec_prof_stream_t *pp_stream_of_thread(void)
{
    if (pp_bound_stream || pp_lock_held())
        return pp_bound_stream;
    pp_lock(PP_LOCK_DEFINITIONS);
    if (!streams.has_key)
        streams.has_key = pthread_key_create(&streams.key, close_own_stream) == 0;
    int error = own_stream ? 0 : make_stream(&own_stream); /* a handler may have been quicker */
    if (!error && streams.has_key)
        pthread_setspecific(streams.key, own_stream);
    if (error && pp_writer)
        pp_fault(&pp_writer->fault, error, "a thread gets no stream, as %s; its events are dropped",
                 error == E2BIG ? "too many are open" : "there is no memory");
    set_bound(own_stream);
    pp_unlock(PP_LOCK_DEFINITIONS);
    pp_owner_claim(pp_bound_stream);
    return pp_bound_stream;
}

parsec_prof_stream_t *parsec_prof_stream_bind(parsec_prof_stream_t *stream)
{
    parsec_prof_stream_t *before = pp_bound_stream == own_stream ? NULL : pp_bound_stream;
    pp_owner_unbinds(pp_bound_stream);
    set_bound(stream ? stream : own_stream);
    pp_owner_claim(pp_bound_stream);
    return before;
}

bool pp_stream_attach(parsec_prof_stream_t *stream, pp_writer_t *writer)
{
    if (pp_lock_held())
        return false;
    pp_lock(PP_LOCK_DEFINITIONS);
    pp_ring_t *ring = NULL;
    if (pp_writer == writer && (pp_stream_is_declared(stream) || declare(stream)))
        ring = pp_ring_take(writer, stream->number);
    if (ring) {
        unsigned cpu, node;
        if (syscall(SYS_getcpu, &cpu, &node, NULL) == 0)
            pp_writer_log(writer, &(pp_meta_t){PP_META_PLACE, {stream->number, cpu, node}, {NULL}});
        memset(stream->reported, 0, sizeof stream->reported);
        stream->last_cause = PP_CAUSE_OVERFLOW;
        stream->chunk = NULL;
        stream->last.time = 0;
        pp_store_relaxed(&ring->is_supplied,
                         (stream->flags & PARSEC_PROF_STREAM_SUPPLIED_TIME) != 0);
        stream->ring = ring;
        pp_compiler_fence();
        stream->ring_trace = writer->serial;
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
    return ring != NULL;
}

/* The list has the newest first, and streams are best numbered as they were opened. */
static void declare_oldest_first(void)
{
    parsec_prof_stream_t *oldest = NULL;
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next)
        if (stream->name) {
            stream->next_free = oldest; /* unused while it is open */
            oldest = stream;
        }
    for (; oldest; oldest = oldest->next_free)
        declare(oldest);
}

void pp_streams_replay(void)
{
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next)
        pp_store_relaxed(&stream->limit, 0);
    declare_oldest_first();
}

uint64_t pp_streams_skipped(void)
{
    uint64_t skipped = 0;
    for (const parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next)
        skipped += pp_load_relaxed(&stream->skipped);
    return skipped;
}

uint64_t pp_streams_throttled(int type)
{
    uint64_t count = 0;
    for (const parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next) {
        const pp_tally_t *tallies = pp_load_acquire(&stream->tallies);
        count += tallies ? pp_load_relaxed(&tallies[type].throttled) : 0;
    }
    return count;
}

/* ---- The end of a trace: waiting for the events that are being recorded ---- */

#define QUIESCE_TIME (2 * PP_SECOND)

static uint32_t losing; /* threads in pp_streams_lose() */

int pp_streams_lose(void)
{
    /* `losing` does for these threads what `busy` does for a stream. */
    pp_add_relaxed(&losing, 1);
    pp_compiler_fence();
    pp_writer_t *writer = pp_load_acquire(&pp_gate.kinds) ? pp_load_relaxed(&pp_writer) : NULL;
    if (writer)
        pp_writer_lose(writer);
    __atomic_fetch_sub(&losing, 1, __ATOMIC_RELEASE);
    return writer ? -ENOBUFS : PARSEC_PROF_SKIPPED;
}

static bool wait_for_zero(const uint32_t *busy, uint64_t deadline)
{
    while (pp_load_acquire(busy)) { /* for all that was done while it was set */
        if (pp_monotonic() > deadline)
            return false;
        pp_sleep(PP_MILLISECOND / 10);
    }
    return true;
}

bool pp_streams_quiesce(void)
{
    /* A writer sets `busy` and then reads the gate. After this fence, either we see the one or it
     * sees the other. */
    pp_fence_others();
    uint64_t deadline = pp_monotonic() + QUIESCE_TIME;
    bool is_quiescent = wait_for_zero(&losing, deadline);
    for (parsec_prof_stream_t *stream = pp_load_acquire(&pp_all_streams); stream;
         stream = stream->next)
        is_quiescent &= wait_for_zero(&stream->busy, deadline);
    return is_quiescent;
}

void pp_streams_cut(pp_writer_t *writer, bool is_exiting)
{
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next)
        if (pp_load_acquire(&stream->busy) && stream->ring_trace == writer->serial &&
            !(is_exiting && stream == pp_bound_stream))
            pp_ring_cut(writer, stream->ring);
}

void pp_streams_forget(void)
{
    losing = 0;
    pp_owners_forget();
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next) {
        /* A handler that has forked in the middle of an event may return to it. */
        if (stream->busy && pp_writer && stream->ring_trace == pp_writer->serial)
            pp_live_stand_in(stream->ring->shared, pp_ring_bytes(stream->ring->chunk_words));
        stream->busy = stream->ring_trace = stream->number_trace = stream->tentative.type = 0;
    }
}
