#include "parsec_prof/program.h"

#include "parsec_prof/host/lock.h"
#include "parsec_prof/writer/writer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    pp_cpu_reading_t at_load; /* its time is 0 if the start is unknown */
    pp_cpu_reading_t start;   /* the same, moved later by the recorder's own start */
    uint64_t exit;
    uint64_t first_trace; /* its serial number */
} program = {.first_trace = 1};

const pp_cpu_reading_t *pp_program_start(void)
{
    bool is_known = program.start.time && pp_writer && pp_writer->serial == program.first_trace;
    return is_known ? &program.start : NULL;
}

void pp_program_log(void)
{
    const pp_cpu_reading_t *start = pp_program_start();
    pp_meta_t meta = {.kind = PP_META_PROGRAM};
    meta.numbers[PP_PROGRAM_BEGIN] = start ? (int64_t)start->time : 0;
    meta.numbers[PP_PROGRAM_END] = (int64_t)pp_load_relaxed(&program.exit);
    if (start || meta.numbers[PP_PROGRAM_END])
        pp_writer_log(pp_writer, &meta);
}

void pp_program_discount(const pp_cpu_reading_t *since)
{
    pp_lock(PP_LOCK_DEFINITIONS);
    /* Once a stream is there, its events may be earlier than the new start. */
    if (pp_program_start() && pp_writer->start >= since->time && pp_writer->nb_streams == 0) {
        pp_cpu_reading_t now = pp_cpu_read_own();
        program.start.time = program.at_load.time + (now.time - since->time);
        if (pp_is_main_thread())
            program.start.on_cpu = program.at_load.on_cpu + (now.on_cpu - since->on_cpu);
        pp_program_log();
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
}

void pp_program_note_span(uint64_t begin)
{
    PP_KEEP_ERRNO;
    if (pp_lock_held())
        return;
    pp_lock(PP_LOCK_DEFINITIONS);
    if (pp_program_start() && begin < pp_writer->start) {
        program.start = program.at_load;
        pp_program_log();
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
}

void pp_program_note_exit(void)
{
    if (program.at_load.time && !pp_load_relaxed(&program.exit))
        pp_store_relaxed(&program.exit, pp_monotonic());
}

void pp_program_restart(uint64_t nb_traces)
{
    if (program.at_load.time)
        program.start = program.at_load = pp_cpu_read_own();
    program.exit = 0;
    program.first_trace = nb_traces + 1;
}

/* The C library's way to register the destructor of a C++ thread_local object. */
extern int at_thread_exit(void (*function)(void *), void *argument,
                          void *object) __asm__("__cxa_thread_atexit_impl") __attribute__((weak));

static void at_main_thread_exit(void *unused)
{
    (void)unused;
    pp_program_note_exit();
}

/* exit() calls its thread's destructors before any handler of atexit(), and so before a runtime
 * shuts down. If another thread calls it, the recorder's own destructor notes the exit. */
__attribute__((constructor(103))) static void note_start(void)
{
    PP_KEEP_ERRNO;
    const char *preloaded = getenv("LD_PRELOAD");
    if (!preloaded || !strstr(preloaded, "libparsec_prof") || !pp_is_main_thread() || pp_writer)
        return;
    if (at_thread_exit)
        at_thread_exit(at_main_thread_exit, NULL, &program);
    pp_cpu_reading_t reading = pp_cpu_read_own();
    pp_cpu_read_queue(pp_thread_id(), &reading.in_queue);
    reading.time = pp_monotonic();
    program.start = program.at_load = reading;
}
