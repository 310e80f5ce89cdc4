/* A program for small_parsec.h. Usage: PROGRAM ptg|dtd|gpu|killed [-- --mca NAME VALUE...]
 *
 * Taskpool 1 is a warm-up of one task. In taskpool 2, for k from 0 to 3, panel(k) releases
 * update(k) and copy(k), which is not traced and releases panel(k + 1). The tasks with one k run on
 * one rank, and the ranks take turns. They send no messages: each makes the calls that its part
 * would cause. */
#include "small_parsec.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static task_class_t panel = {"panel", 0, {-1, -1}}, update = {"update", 1, {-1, -1}},
                    copy = {"copy", 2, {-1, -1}};
static int rank, nb_ranks;
static const char *mode;

static int number_in(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static void body(const task_t *task)
{
    if (task->class == &panel && task->k == 2 && strcmp(mode, "killed") == 0)
        raise(SIGKILL);
    if (task->class == &update && strcmp(mode, "gpu") == 0)
        small_run_on_gpu(task);
    else
        usleep(1000);
}

static task_t task(const task_class_t *class, int k)
{
    return (task_t){class, 2, k, k % nb_ranks};
}

static void execute(task_t what)
{
    if (what.rank == rank)
        small_execute(&what, body);
}

static void release(task_t from, task_t to)
{
    if (from.rank == rank || to.rank == rank)
        small_release(&from, &to, strcmp(mode, "dtd") == 0);
}

int main(int argc, char **argv)
{
    mode = argv[1];
    rank = number_in("OMPI_COMM_WORLD_RANK", 0);
    nb_ranks = number_in("OMPI_COMM_WORLD_SIZE", 1);
    parsec_init(argc, argv, rank, nb_ranks);
    small_define(&panel, "chain::panel");
    small_define(&update, "chain::update");
    execute((task_t){&update, 1, 0, rank});
    for (int k = 0; k < 4; k++) {
        execute(task(&panel, k));
        release(task(&panel, k), task(&update, k));
        release(task(&panel, k), task(&copy, k));
        execute(task(&copy, k));
        if (k < 3)
            release(task(&copy, k), task(&panel, k + 1));
        if (k != 1 || strcmp(mode, "killed") != 0)
            execute(task(&update, k));
    }
    profiling_save_dinfo("GFLOPS", 12.5);
    small_fini();
    return 0;
}
