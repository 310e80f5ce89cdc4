/* What the rest of the recorder tells a trace, and asks of it. */
#include "parsec_prof/writer/writer.h"

#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "parsec_prof/writer/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

pp_writer_t *pp_writer;

int pp_writer_log(pp_writer_t *writer, const pp_meta_t *meta)
{
    return !writer || pp_log_append(&writer->log, &writer->live, meta) ? 0 : -ENOMEM;
}

int pp_writer_inform(pp_writer_t *writer, const char *key, const char *value)
{
    return pp_writer_log(writer, &(pp_meta_t){PP_META_INFORMATION, {-1}, {key, value}});
}

void pp_writer_log_loss(pp_writer_t *writer, int64_t stream, pp_cause_t cause, uint64_t count)
{
    if (count > 0)
        pp_writer_log(writer, &(pp_meta_t){PP_META_LOSS, {stream, cause, (int64_t)count}, {NULL}});
}

int pp_writer_log_reading(pp_writer_t *writer, pp_reading_t reading)
{
    pp_meta_t meta = {.kind = PP_META_CLOCK};
    meta.numbers[PP_CLOCK_TICKS] = (int64_t)reading.ticks;
    meta.numbers[PP_CLOCK_MONOTONIC] = (int64_t)reading.monotonic;
    meta.numbers[PP_CLOCK_WALL] = (int64_t)reading.wall;
    return pp_writer_log(writer, &meta);
}

void pp_writer_log_clocks(pp_writer_t *writer)
{
    pp_writer_log_reading(writer, pp_read_clocks(writer->cycles));
}

void pp_writer_lose(pp_writer_t *writer)
{
    pp_add_relaxed(&writer->live.header[PP_HEADER_UNPLACED], 1);
}

void pp_writer_stats(const pp_writer_t *writer, parsec_prof_stats_t *stats)
{
    stats->written = pp_load_relaxed(&writer->written);
    stats->bytes = pp_load_relaxed(&writer->output.size);
    stats->dropped = pp_load_relaxed(&writer->failed) +
                     pp_load_relaxed(&writer->live.header[PP_HEADER_UNPLACED]);
    for (const pp_ring_t *ring = pp_load_acquire(&writer->rings); ring; ring = ring->next)
        stats->dropped += pp_load_relaxed(&ring->lost);
}

/* ---- Faults: any thread can meet one, and none takes a lock to note it ---- */

void pp_fault(pp_fault_t *fault, int code, const char *format, ...)
{
    if (pp_exchange_acq_rel(&fault->warned[(unsigned char)code], 1))
        return;
    char message[PP_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    errno = code;
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!pp_exchange_acq_rel(&fault->is_taken, 1)) {
        memcpy(fault->message, message, sizeof message);
        pp_store_release(&fault->code, code); /* publishes the message */
    }
    parsec_prof_warn("%s", message);
}

int pp_fault_status(const pp_fault_t *fault)
{
    int code = pp_load_acquire(&fault->code); /* for the message */
    return code ? pp_fail(code, "%s", fault->message) : 0;
}
