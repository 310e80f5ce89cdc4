/* Records a recursive program that never ran, as the OpenMP backend would: each inner task spawns
 * two, waits for them and resumes. Prints the number of tasks. Usage: report_fibonacci N */
#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    parsec_prof_stream_t *stream;
    int task_class, wait;
    uint64_t time, nb_tasks;
} run_t;

static void emit(run_t *run, parsec_prof_span_t span, uint32_t kind)
{
    parsec_prof_stream_set_time(run->stream, run->time += 150);
    parsec_prof_emit(run->stream, span.type, span.taskpool, span.id, NULL, kind);
}

static parsec_prof_span_t new_task(run_t *run)
{
    return (parsec_prof_span_t){run->nb_tasks++, run->task_class, 1};
}

static void run_task(run_t *run, parsec_prof_span_t task, int n)
{
    emit(run, task, PARSEC_PROF_BEGIN);
    if (n >= 2) {
        parsec_prof_span_t children[2], wait = {task.id, run->wait, 1};
        for (int i = 0; i < 2; i++) {
            children[i] = new_task(run);
            parsec_prof_link(run->stream, PARSEC_PROF_LINK_SPAWN, task, PARSEC_PROF_THIS_RANK,
                             children[i], PARSEC_PROF_THIS_RANK, 0);
        }
        emit(run, task, PARSEC_PROF_SUSPEND);
        run_task(run, children[0], n - 1);
        run_task(run, children[1], n - 2);
        emit(run, wait, PARSEC_PROF_BEGIN);
        emit(run, wait, PARSEC_PROF_END);
        emit(run, task, PARSEC_PROF_RESUME);
    }
    emit(run, task, PARSEC_PROF_END);
}

int main(int argc, char **argv)
{
    if (argc != 2 || parsec_prof_init() < 0)
        return 2;
    run_t run = {
        .stream = parsec_prof_stream_open("worker", PARSEC_PROF_STREAM_WORKER,
                                          PARSEC_PROF_STREAM_SUPPLIED_TIME),
        .task_class = parsec_prof_type("fibonacci", PARSEC_PROF_ROLE_TASK, NULL),
        .wait = parsec_prof_type("wait", PARSEC_PROF_ROLE_WAIT, NULL),
        .time = parsec_prof_now(),
    };
    run_task(&run, new_task(&run), atoi(argv[1]));
    printf("%llu\n", (unsigned long long)run.nb_tasks);
    return parsec_prof_fini() < 0;
}
