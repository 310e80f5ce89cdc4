/* Records the traces that the conversion benchmark reads.
 *
 * Usage: convert_input NAME WORKLOAD COUNT [RANKS]
 * COUNT is the spans of each rank, and the ranks are recorded one after another. */
#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NB_STREAMS = 4 };

typedef struct {
    parsec_prof_stream_t *streams[NB_STREAMS];
    int task, rank, nb_ranks;
    uint64_t count;
} job_t;

static parsec_prof_span_t run_task(const job_t *job, int type, uint64_t id)
{
    parsec_prof_stream_t *stream = job->streams[id % NB_STREAMS];
    parsec_prof_span_t span = parsec_prof_begin(stream, type, 1, id, NULL);
    parsec_prof_end(stream, span, &(int32_t){(int32_t)(id % 1000)});
    return span;
}

static void plain(const job_t *job)
{
    for (uint64_t id = 0; id < job->count; id++)
        run_task(job, job->task, id);
}

/* A span around the whole run, a begin that never ends, and a link into each task. */
static void hard(const job_t *job)
{
    int region = parsec_prof_type("region", PARSEC_PROF_ROLE_REGION, NULL);
    parsec_prof_span_t whole = parsec_prof_begin(job->streams[0], region, 0, 0, NULL);
    parsec_prof_begin(job->streams[1], region, 0, 1, NULL);
    for (uint64_t id = 0; id < job->count; id++) {
        parsec_prof_span_t to = run_task(job, job->task, id), from = to;
        from.id = id / 2;
        parsec_prof_link(job->streams[id % NB_STREAMS], PARSEC_PROF_LINK_DEPENDENCY, from,
                         (job->rank + 1) % job->nb_ranks, to, job->rank, 0);
    }
    parsec_prof_end(job->streams[0], whole, NULL);
}

/* `batch` spans begin on one stream, then end on another. */
static void cross(const job_t *job, uint64_t batch)
{
    for (uint64_t first = 0; first < job->count; first += batch) {
        uint64_t limit = first + batch < job->count ? first + batch : job->count;
        for (uint64_t id = first; id < limit; id++)
            parsec_prof_begin(job->streams[0], job->task, 1, id, NULL);
        for (uint64_t id = first; id < limit; id++)
            parsec_prof_end(job->streams[1], (parsec_prof_span_t){id, job->task, 1}, NULL);
    }
}

static void crossing(const job_t *job)
{
    cross(job, 1000);
}

static void all_open(const job_t *job)
{
    cross(job, job->count);
}

/* Each span has a type of its own, with a payload. */
static void types(const job_t *job)
{
    run_task(job, job->task, 0);
    for (uint64_t id = 1; id < job->count; id++) {
        char name[32];
        snprintf(name, sizeof name, "class %llu", (unsigned long long)id);
        run_task(job, parsec_prof_type(name, PARSEC_PROF_ROLE_TASK, "tile{int32_t}"), id);
    }
}

static const struct {
    const char *name;
    void (*record)(const job_t *job);
} workloads[] = {{"plain", plain},
                 {"hard", hard},
                 {"crossing", crossing},
                 {"all-open", all_open},
                 {"types", types}};

static int record(job_t *job, const char *name, void (*workload)(const job_t *job))
{
    parsec_prof_param_set("profile_filename", name);
    job->task = parsec_prof_type("task", PARSEC_PROF_ROLE_TASK, "tile{int32_t}");
    for (int i = 0; i < NB_STREAMS; i++)
        job->streams[i] = parsec_prof_stream_open("worker", PARSEC_PROF_STREAM_WORKER, 0);
    parsec_prof_set_rank(job->rank, job->nb_ranks, name);
    int started = parsec_prof_init();
    workload(job);
    if (parsec_prof_fini() == 0 && started == 0)
        return 0;
    fprintf(stderr, "%s\n", parsec_prof_last_error());
    return 1;
}

static int record_each_rank(job_t *job, const char *name, void (*workload)(const job_t *job))
{
    for (job->rank = 0; job->rank < job->nb_ranks; job->rank++) {
        int status;
        if (fork() == 0)
            return record(job, name, workload);
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc >= 4 && i < sizeof workloads / sizeof *workloads; i++) {
        job_t job = {.count = strtoull(argv[3], NULL, 10),
                     .nb_ranks = argc > 4 ? atoi(argv[4]) : 1};
        if (strcmp(argv[2], workloads[i].name) == 0)
            return record_each_rank(&job, argv[1], workloads[i].record);
    }
    fputs("Usage: convert_input NAME plain|hard|crossing|all-open|types COUNT [RANKS]\n", stderr);
    return 2;
}
