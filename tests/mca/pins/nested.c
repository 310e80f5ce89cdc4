/* Runs a random tree of nested tasks, by parsec_prof_task_enter() and _leave() or by the hooks that
 * they stand for, and prints how many tasks ran. Usage: pins_nested joint|apart ROOTS HOW..., where
 * HOW is any of: regions, pauses, lists, kill. */
#include "tests/parsec_prof/recorder/random.h"

#include <parsec_prof/pins.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NB_CLASSES = 4, MAX_DEPTH = 3, LONGEST_LIST = 3000 };

static bool is_joint, has_regions, has_pauses, has_lists;
static int classes[NB_CLASSES];
static uint64_t seed, nb_tasks;

static bool one_in(uint64_t count)
{
    return random_below(&seed, count) == 0;
}

static parsec_prof_task_t make_task(void)
{
    static const int32_t parameter = 7;
    size_t number = one_in(20) ? NB_CLASSES - 1 : random_below(&seed, NB_CLASSES - 1);
    uint32_t taskpool = one_in(20) ? 2 : 1;
    uint64_t id = one_in(10) ? ~nb_tasks : nb_tasks;
    nb_tasks++;
    return parsec_prof_task_make(classes[number], taskpool, id,
                                 number == NB_CLASSES - 1 ? &parameter : NULL);
}

static void disturb(void)
{
    if (one_in(100))
        parsec_prof_flush();
    if (has_pauses && one_in(20))
        (one_in(4) ? parsec_prof_pause : parsec_prof_resume)();
}

/* Apart, even the links are plain records, as their ranks are given by number. Now and then, a
 * dependency leads to an earlier task than the one just spawned. */
static void link_to(const parsec_prof_task_t *outer, const parsec_prof_task_t *task)
{
    static parsec_prof_span_t earlier[8];
    int rank = is_joint ? PARSEC_PROF_THIS_RANK : 0;
    parsec_prof_pins_link(PARSEC_PROF_HOOK_SPAWN, outer->identity, rank, task->identity, rank, 0);
    for (uint64_t left = random_below(&seed, 3); left > 0; left--) {
        parsec_prof_span_t from = earlier[random_below(&seed, 8)];
        parsec_prof_span_t to = one_in(10) ? earlier[random_below(&seed, 8)] : task->identity;
        if (one_in(2))
            parsec_prof_task_dependency_across(from, rank, to, rank, 0);
        else
            parsec_prof_link(NULL, PARSEC_PROF_LINK_DEPENDENCY, from, rank, to, rank, 0);
        disturb();
    }
    earlier[nb_tasks % 8] = task->identity;
}

/* As the OpenMP backend does it. The longest lists are more than a buffer holds. */
static void link_by_list(const parsec_prof_task_t *outer, const parsec_prof_task_t *task)
{
    static parsec_prof_span_t before[LONGEST_LIST];
    parsec_prof_span_t child = task->identity, parent = outer->identity;
    parent.taskpool = child.taskpool;
    size_t count = random_below(&seed, one_in(200) ? LONGEST_LIST : one_in(10) ? 100 : 4);
    for (size_t i = 0; i < count; i++) {
        before[i] = parent;
        before[i].type = classes[random_below(&seed, NB_CLASSES)];
        before[i].id = one_in(4) ? nb_tasks - i : random_below(&seed, UINT64_MAX);
    }
    bool has_parent = !one_in(10);
    if (is_joint) {
        parsec_prof_pins_spawn_after(has_parent ? &parent : NULL, child, before, count);
        return;
    }
    if (has_parent)
        parsec_prof_pins_link(PARSEC_PROF_HOOK_SPAWN, parent, 0, child, 0, 0);
    for (size_t i = 0; i < count; i++)
        parsec_prof_task_dependency_across(before[i], 0, child, 0, 0);
}

static void run_inside(parsec_prof_task_t *outer, int depth) // NOLINT(misc-no-recursion)
{
    parsec_prof_task_t task = make_task();
    (has_lists && !one_in(4) ? link_by_list : link_to)(outer, &task);
    if (is_joint) {
        parsec_prof_task_enter(&task, outer);
    } else {
        parsec_prof_task_suspend(outer);
        parsec_prof_task_begin(&task);
    }
    disturb();
    bool has_region = has_regions && one_in(8);
    if (has_region)
        parsec_prof_region_begin("region");
    for (uint64_t left = depth < MAX_DEPTH && one_in(4) ? random_below(&seed, 6) : 0; left; left--)
        run_inside(&task, depth + 1);
    if (has_region)
        parsec_prof_region_end("region");
    if (is_joint) {
        parsec_prof_task_leave(&task, outer);
    } else {
        parsec_prof_task_end(&task);
        parsec_prof_task_resume(outer);
    }
    disturb();
}

static bool is_among(const char *word, char **words)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

int main(int argc, char **argv)
{
    if (parsec_prof_param_take_args(&argc, argv) < 0 || argc < 3 || parsec_prof_pins_init(0) < 0)
        return 2;
    is_joint = is_among("joint", argv);
    has_regions = is_among("regions", argv);
    has_pauses = is_among("pauses", argv);
    has_lists = is_among("lists", argv);
    for (int i = 0; i < NB_CLASSES; i++)
        classes[i] = parsec_prof_task_class((char[]){(char)('a' + i), '\0'},
                                            i == NB_CLASSES - 1 ? "seven{int32_t}" : NULL);
    parsec_prof_task_t root =
        parsec_prof_task_make(parsec_prof_task_class("root", NULL), 1, 0, NULL);
    if (has_regions)
        parsec_prof_region_begin("around");
    parsec_prof_task_enter(&root, NULL);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        run_inside(&root, 1);
    parsec_prof_task_leave(&root, NULL);
    if (has_regions)
        parsec_prof_region_end("around");
    printf("%llu\n", (unsigned long long)nb_tasks);
    if (fflush(stdout) == 0 && is_among("kill", argv))
        raise(SIGKILL);
    return parsec_prof_pins_fini() < 0;
}
