/* Records a run that has every kind of record, one rank after another, for the converter's tests.
 *
 * Usage: every_record NAME RANKS TASKS [kill]
 *
 * Rank r runs TASKS + r tasks. Each depends on the one before it, and the first on the first of the
 * rank before. Each rank sends a message to the next. With `kill`, the last rank dies in a task. */
#include <parsec_prof.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int8_t small;
    uint64_t large;
    double real;
    parsec_prof_string_t label;
    char tag[4];
} payload_t;

typedef struct {
    int task, message, mark, level, counters;
} types_t;

static types_t define_types(void)
{
    return (types_t){
        parsec_prof_type("task", PARSEC_PROF_ROLE_TASK,
                         "small{int8_t};large{uint64_t};real{double};label{string};tag{char[4]}"),
        parsec_prof_type("message", PARSEC_PROF_ROLE_COMMUNICATION, NULL),
        parsec_prof_type("step", PARSEC_PROF_ROLE_NONE, "number{int32_t}"),
        parsec_prof_type("level", PARSEC_PROF_ROLE_NONE, NULL),
        parsec_prof_type("set", PARSEC_PROF_ROLE_COUNTERS, "cycles{int64_t};a/b{int64_t}")};
}

static void run_task(const types_t *types, int rank, int id)
{
    char label[32];
    snprintf(label, sizeof label, "label %d", id % 3);
    /* Only odd ranks have large integers, and payloads at both ends. */
    payload_t payload = {(int8_t)-id,
                         rank % 2 ? UINT64_MAX - (uint64_t)id : (uint64_t)id,
                         id / 4.0,
                         parsec_prof_string(label),
                         {'a', 'b', 'c', 'd'}};
    parsec_prof_emit(NULL, types->task, 1, (uint64_t)id, NULL, PARSEC_PROF_READY);
    parsec_prof_span_t span =
        parsec_prof_begin(NULL, types->task, 1, (uint64_t)id, rank % 2 ? &payload : NULL);
    payload.real += 1;
    parsec_prof_end(NULL, span, &payload);
    parsec_prof_counters(NULL, span, types->counters,
                         (const int64_t[]){100 + id, id % 2 ? 0 : PARSEC_PROF_NOT_READ});
    parsec_prof_span_t before = {id ? (uint64_t)id - 1 : 0, types->task, 1};
    if (id || rank)
        parsec_prof_link(NULL, PARSEC_PROF_LINK_DEPENDENCY, before, id ? rank : rank - 1, span,
                         rank, 8);
}

static void record_the_rest(const types_t *types, int rank, int nb_ranks)
{
    parsec_prof_span_t span = parsec_prof_begin(NULL, types->message, 0, 0, NULL);
    if (rank > 0)
        parsec_prof_receive(NULL, span, rank - 1, 0, 0, 64);
    if (rank + 1 < nb_ranks)
        parsec_prof_send(NULL, span, rank + 1, 0, 0, 64);
    parsec_prof_end(NULL, span, NULL);
    parsec_prof_mark(NULL, types->mark, PARSEC_PROF_NO_TASKPOOL, 1, NULL);
    parsec_prof_mark(NULL, types->mark, PARSEC_PROF_NO_TASKPOOL, 2, &rank);
    parsec_prof_sample(NULL, types->level, 0.25);
    parsec_prof_sample_int(NULL, types->level, INT64_MAX);
    parsec_prof_add_information("NB", "12");
    parsec_prof_pause();
    parsec_prof_resume();
}

static int run_rank(const char *name, int rank, int nb_ranks, int nb_tasks, bool dies)
{
    types_t types = define_types();
    parsec_prof_param_set("profile_filename", name);
    parsec_prof_set_rank(rank, nb_ranks, name);
    if (parsec_prof_init() < 0)
        return 1;
    for (int id = 0; id < nb_tasks; id++)
        run_task(&types, rank, id);
    record_the_rest(&types, rank, nb_ranks);
    if (dies) {
        parsec_prof_begin(NULL, types.task, 1, 999, &(payload_t){.small = 7});
        raise(SIGKILL);
    }
    return parsec_prof_fini() < 0;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    int nb_ranks = atoi(argv[2]), nb_tasks = atoi(argv[3]), last = nb_ranks - 1;
    for (int rank = 0; rank < last; rank++) {
        int status;
        if (fork() == 0)
            return run_rank(argv[1], rank, nb_ranks, nb_tasks + rank, false);
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    return run_rank(argv[1], last, nb_ranks, nb_tasks + last, argc > 4);
}
