/* Starts a trace: its files, and the records that say whose it is. */
#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "parsec_prof/writer/writer.h"

#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

static uint64_t earlier_start;

void parsec_prof_set_start(uint64_t time)
{
    pp_store_relaxed(&earlier_start, time);
}

/* Without a launcher, ranks belong together if their traces have one name. A process's second
 * trace is another run than its first. */
static void name_run(pp_writer_t *writer)
{
    const pp_config_t *config = &writer->config;
    const char *name = config->run_id[0] ? config->run_id : basename(config->filename);
    snprintf(writer->run, sizeof writer->run, writer->serial > 1 ? "%.255s#%d" : "%.255s", name,
             (int)writer->serial);
}

static int log_identity(pp_writer_t *writer, pp_reading_t start)
{
    const pp_config_t *config = &writer->config;
    struct utsname system = {0};
    uname(&system);
    uint64_t earlier = pp_exchange_acq_rel(&earlier_start, 0);
    uint64_t lead = earlier && earlier < start.monotonic ? start.monotonic - earlier : 0;
    pp_meta_t identity = {PP_META_IDENTITY,
                          {config->rank, config->nb_ranks, getpid(), (int64_t)start.monotonic,
                           (int64_t)start.wall, (int64_t)writer->output.location.tree_id,
                           (int64_t)config->hints.batch_job, (int64_t)config->hints.launch,
                           (int64_t)lead},
                          {writer->run, config->label, config->traced_ranks, system.nodename,
                           config->boot_id, writer->live.path}};
    if (pp_writer_log(writer, &identity) < 0 || pp_writer_log_reading(writer, start) < 0)
        return -ENOMEM;
    /* A small block of its own, which tools can read cheaply from thousands of files. */
    pp_io_write_log(writer->io_threads, &writer->log_written, false);

    char *folder = getcwd(NULL, 0);
    pp_writer_inform(writer, "hostname", system.nodename);
    if (folder)
        pp_writer_inform(writer, "cwd", folder);
    free(folder);
    return 0;
}

static bool open_files(pp_writer_t *writer)
{
    writer->cycles = writer->config.cycle_counter && pp_cycles_are_trusted();
    pp_reading_t start = pp_read_clocks(writer->cycles);
    writer->first_reading = start;
    writer->start = start.monotonic;
    while (writer->nb_io_threads < writer->config.io_threads) {
        unsigned number = writer->nb_io_threads++;
        if (!pp_io_make(&writer->io_threads[number], writer, number)) {
            pp_fault(&writer->fault, ENOMEM, "cannot start a trace: %m; nothing is recorded");
            return false;
        }
    }
    pp_output_t *output = &writer->output;
    name_run(writer);
    pp_live_remove_orphans(&writer->config);
    if (!pp_output_open(output, &writer->config, writer->run, &writer->fault))
        return false;
    bool is_open = pp_live_open(&writer->live, output) && log_identity(writer, start) == 0;
    if (!is_open) {
        pp_live_remove(&writer->live, true);
        unlink(output->path);
        pp_output_close(output);
    }
    pp_name_unlock(&output->location.lock);
    return is_open;
}

static void configure(pp_config_t *config, const pp_writer_t *parent)
{
    if (parent) {
        *config = parent->config;
        memcpy(config->filename, parent->output.location.base, sizeof config->filename);
        config->has_pid_in_name = true;
    } else {
        pp_config_read(config);
    }
    pp_config_identify(config);
}

/* Only the pages of keys in use take memory. */
static int32_t *map_counts(void)
{
    void *counts = mmap(NULL, PP_OPEN_SPANS_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return counts == MAP_FAILED ? NULL : counts;
}

int pp_writer_open(uint64_t serial, const pp_writer_t *parent, pp_writer_t **result)
{
    *result = NULL;
    pp_writer_t *writer = calloc(1, sizeof *writer);
    if (!writer) {
        parsec_prof_warn("cannot start a trace: %s; nothing is recorded", pp_strerror(ENOMEM));
        return pp_fail(ENOMEM, "cannot start a trace: %s", pp_strerror(ENOMEM));
    }
    writer->serial = serial;
    pthread_mutex_init(&writer->writing, NULL);
    pthread_mutex_init(&writer->watching, NULL);
    configure(&writer->config, parent);
    if (writer->config.filename[0] && open_files(writer)) {
        writer->open_spans = map_counts();
        *result = writer;
        return 0;
    }
    int status = pp_fault_status(&writer->fault);
    pp_writer_free(writer);
    return status;
}
