/* An I/O thread. */
#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "parsec_prof/host/stack.h"
#include "parsec_prof/writer/writer.h"

#include <stdlib.h>

/* ---- Its buffers, which rings it gets, and when it deflates what it writes ---- */

enum {
    MIN_DEFLATED = 128, /* smaller bodies gain less than deflate's tables take */
    /* A thread that has no CPU to itself deflates for one part in so many of the writers' time. */
    SHARED_CPU_RATIO = 4000
};
#define DEFLATE_PAUSE (100 * PP_MILLISECOND)
#define CREDIT_LASTS PP_SECOND

bool pp_io_make(pp_io_thread_t *io, pp_writer_t *writer, unsigned number)
{
    *io = (pp_io_thread_t){.writer = writer, .number = number};
    pthread_mutex_init(&io->draining, NULL);
    if (!(io->packer = pp_packer_new(false)) || !(io->body = malloc(PP_PACK_BOUND)))
        return false;
    return writer->config.compression == PP_COMPRESSION_OFF ||
           ((io->deflater = pp_deflater_new()) && (io->deflated = malloc(PP_PACK_BOUND)));
}

void pp_io_free(pp_io_thread_t *io)
{
    pthread_mutex_destroy(&io->draining);
    free(io->packer);
    free(io->body);
    if (io->deflater)
        pp_deflater_free(io->deflater);
    free(io->deflated);
}

static bool is_near(const pp_io_thread_t *io, int cpu)
{
    cpu_set_t cpus = io->writer->allowed;
    pp_topology_keep_share(&cpus, io->number, io->writer->nb_io_threads);
    return cpu >= 0 && CPU_ISSET(cpu, &cpus);
}

pp_io_thread_t *pp_io_choose(pp_writer_t *writer)
{
    int cpu = sched_getcpu();
    pp_io_thread_t *best = writer->io_threads;
    for (pp_io_thread_t *io = best + 1; io < writer->io_threads + writer->nb_io_threads; io++) {
        int nearer = is_near(io, cpu) - is_near(best, cpu);
        if (nearer > 0 || (nearer == 0 && io->nb_rings < best->nb_rings))
            best = io;
    }
    best->nb_rings++;
    return best;
}

/* Returns the body to store. */
static const uint8_t *deflate_body(pp_io_thread_t *io, pp_block_t *block, const uint8_t *body)
{
    if (!io->deflater || block->size < MIN_DEFLATED)
        return body;
    size_t worthwhile = block->size < PP_PACK_BOUND ? block->size - 1 : PP_PACK_BOUND;
    size_t size = pp_deflate(io->deflater, body, block->size, io->deflated, worthwhile);
    if (size == 0)
        return body;
    block->codec = PP_CODEC_ZLIB;
    block->stored_size = size;
    return io->deflated;
}

/* `auto` must make no writer wait: neither for room in its ring nor, much, for its CPU. */
static const uint8_t *deflate_if_affordable(pp_io_thread_t *io, pp_block_t *block,
                                            const uint8_t *body)
{
    uint64_t now = pp_monotonic();
    if (pp_load_relaxed(&io->is_behind)) {
        pp_store_relaxed(&io->is_behind, false);
        io->deflate_from = now + DEFLATE_PAUSE;
    }
    if (!io->writer->has_threads || now < io->deflate_from)
        return body;
    unsigned nb_shared_cpus = pp_load_relaxed(&io->nb_shared_cpus);
    uint64_t before = nb_shared_cpus ? pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID) : 0;
    body = deflate_body(io, block, body);
    if (nb_shared_cpus) {
        if (now - io->deflate_from > CREDIT_LASTS)
            io->deflate_from = now - CREDIT_LASTS;
        io->deflate_from +=
            (pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before) * SHARED_CPU_RATIO / nb_shared_cpus;
    }
    return body;
}

bool pp_io_write(pp_io_thread_t *io, pp_block_t *block, const uint8_t *body)
{
    pp_writer_t *writer = io->writer;
    block->stored_size = block->size;
    /* Once the trace stops, no writer is left to wait. */
    bool is_free =
        writer->config.compression != PP_COMPRESSION_AUTO || pp_load_relaxed(&writer->stop);
    if (block->kind != PP_BLOCK_EVENTS || !pp_load_relaxed(&writer->output.is_full))
        body = is_free ? deflate_body(io, block, body) : deflate_if_affordable(io, block, body);
    pthread_mutex_lock(&writer->writing);
    bool is_written = pp_output_block(&writer->output, block, body);
    pthread_mutex_unlock(&writer->writing);
    return is_written;
}

bool pp_io_write_log(pp_io_thread_t *io, pp_log_cursor_t *cursor, bool deflate)
{
    pp_writer_t *writer = io->writer;
    pthread_mutex_lock(&writer->writing);
    pp_log_cursor_t next = *cursor;
    const uint8_t *body;
    for (size_t size; (body = pp_log_read(&writer->log, &next, &size)); *cursor = next) {
        pp_block_t block = {.kind = PP_BLOCK_META,
                            .first = cursor->record,
                            .records = next.record - cursor->record,
                            .stored_size = size,
                            .size = size};
        const uint8_t *stored = deflate ? deflate_body(io, &block, body) : body;
        if (!pp_output_block(&writer->output, &block, stored))
            break;
    }
    pthread_mutex_unlock(&writer->writing);
    return !body;
}

/* ---- When it drains, when it sleeps, and when it ends ---- */

enum { AWAKE, WOKEN, ASLEEP };
#define MIN_WAIT (PP_MILLISECOND / 20)
#define HEARTBEAT_PERIOD (200 * PP_MILLISECOND)

static void sleep_until(pp_io_thread_t *io, uint64_t time)
{
    uint64_t now = pp_monotonic();
    /* A wake-up that came during the drain ends the sleep at once. */
    if (time > now && pp_exchange_acq_rel(&io->wake_state, ASLEEP) != WOKEN)
        pp_wait(&io->wake_state, ASLEEP, (int64_t)(time - now));
    pp_exchange_acq_rel(&io->wake_state, AWAKE);
}

static void wake_up(pp_io_thread_t *io)
{
    if (pp_exchange_acq_rel(&io->wake_state, WOKEN) == ASLEEP)
        pp_wake(&io->wake_state);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* When to come back unasked, which spares a writer the system call that wakes us: at the pace since
 * the last round, the busiest ring has sealed a few chunks by then. Without any, the waits grow. */
static uint64_t next_round(pp_io_thread_t *io, uint64_t last, uint64_t now)
{
    unsigned backlog = pp_exchange_acq_rel(&io->backlog, 0);
    uint64_t wait = (now - last) * 5 / (backlog ? 2 * backlog : 1);
    return now + (wait > MIN_WAIT ? wait : MIN_WAIT);
}

static void stop_from(pp_writer_t *writer, unsigned first)
{
    pp_store_relaxed(&writer->stop, true); /* the wake-ups publish it */
    for (unsigned i = first; i < writer->nb_io_threads; i++)
        wake_up(&writer->io_threads[i]);
    for (unsigned i = first; i < writer->nb_io_threads; i++)
        pthread_join(writer->io_threads[i].thread, NULL);
}

void pp_writer_stop_file_threads(pp_writer_t *writer)
{
    pp_handle_stop_thread(&writer->output.file);
    pp_handle_stop_thread(&writer->live.file);
}

/* A process ends with its last thread, which then runs the exit handlers. Once the trace stops, the
 * count says nothing: a thread of the host may be there in place of one of ours that has ended. */
static bool end_if_alone(pp_writer_t *writer)
{
    pthread_mutex_lock(&writer->writing);
    bool is_alone = pp_are_last_threads(writer->nb_io_threads + writer->output.file.has_thread +
                                        writer->has_live_thread);
    pthread_mutex_unlock(&writer->writing);
    if (!is_alone || pp_load_relaxed(&writer->stop))
        return false;
    stop_from(writer, 1);
    pp_writer_stop_file_threads(writer);
    writer->has_threads = false;
    return true;
}

static void *run(void *argument)
{
    pp_io_thread_t *io = argument;
    pp_writer_t *writer = io->writer;
    pp_keep_signals_blocked(true);
    pthread_setname_np(pthread_self(), "parsec_prof-io");
    pp_placement_t placement;
    pp_placement_start(&placement, io);
    uint64_t next_flush = pp_monotonic() + writer->config.flush_period;
    uint64_t next_look = io->number == 0 ? pp_monotonic() + PP_SECOND : UINT64_MAX;
    uint64_t next_sample = io->number == 0 ? 0 : UINT64_MAX;
    /* The first wake-up comes once `nb_io_threads` is final. */
    while (pp_load_acquire(&io->wake_state) != WOKEN)
        pp_wait(&io->wake_state, ASLEEP, PP_SECOND);
    for (uint64_t last = pp_monotonic(); !pp_load_relaxed(&writer->stop);) {
        pp_placement_update(&placement, io);
        uint64_t now = pp_monotonic();
        if (now >= next_look) {
            if (end_if_alone(writer))
                break;
            next_look = now + PP_SECOND;
        }
        if (now >= next_sample)
            next_sample = pp_scheduling_sample(writer);
        bool is_flush_due = now >= next_flush;
        if (is_flush_due)
            next_flush = now + writer->config.flush_period;
        /* A mutex is not fair: a flush could wait for as long as the rings keep filling. */
        if (pp_load_relaxed(&io->queued))
            pp_sleep(PP_MILLISECOND / 10);
        pp_io_drain(io, is_flush_due ? PP_DRAIN_ALL : PP_DRAIN_SEALED);
        uint64_t next = earlier(earlier(next_flush, next_look), next_round(io, last, now));
        if (io->number == 0)
            next = earlier(next,
                           earlier(pp_load_relaxed(&writer->next_reading), now + HEARTBEAT_PERIOD));
        sleep_until(io, earlier(next, next_sample));
        last = now;
    }
    pp_keep_signals_blocked(false); /* the host's exit handlers may run here next */
    io->cpu_time += pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

void pp_writer_start(pp_writer_t *writer)
{
    pp_placement_allowed(&writer->allowed);
    writer->stop = writer->are_threads_joined = false;
    unsigned started = 0;
    int error = 0;
    for (; started < writer->nb_io_threads; started++) {
        pp_io_thread_t *io = &writer->io_threads[started];
        io->wake_state = ASLEEP;
        if ((error = pp_spawn(&io->thread, run, io)))
            break;
        /* The fork() of `parsec-prof run` recognises our threads by this name. */
        pthread_setname_np(io->thread, "parsec_prof-io");
    }
    if (error)
        pp_fault(&writer->fault, error, "cannot start an I/O thread: %m; %s will write %s",
                 started ? "those that have started" : "the threads that record",
                 writer->output.path);
    writer->has_threads = started > 0;
    if (writer->has_threads) {
        pp_handle_start_thread(&writer->output.file);
        pp_handle_start_thread(&writer->live.file);
        writer->has_live_thread = writer->live.file.has_thread;
    }
    while (writer->nb_io_threads > started && writer->nb_io_threads > 1)
        pp_io_free(&writer->io_threads[--writer->nb_io_threads]);
    for (unsigned i = 0; i < started; i++)
        wake_up(&writer->io_threads[i]);
}

void pp_writer_stop(pp_writer_t *writer)
{
    stop_from(writer,
              writer->has_threads && !writer->are_threads_joined ? 0 : writer->nb_io_threads);
    writer->are_threads_joined = true;
}

static int drain_sealed(void *io)
{
    return pp_io_drain(io, PP_DRAIN_SEALED);
}

void pp_io_wake(pp_io_thread_t *io)
{
    if (io->writer->has_threads)
        wake_up(io);
    else
        pp_call_on_spare_stack(drain_sealed, io);
}
