/* A module that is built outside the project: it names the longest task of a run whose tasks
 * neither nest nor suspend.
 *
 *     cc -shared -fPIC $(pkg-config --cflags parsec_prof) -o pins_longest.so longest.c
 *     ./app --mca pins_path . --mca pins longest
 */
#include <parsec_prof/module.h>
#include <stdlib.h>

typedef struct {
    uint64_t began, duration;
    parsec_prof_span_t task;
} longest_t;

static const parsec_prof_module_api_t *prof;
static longest_t overall;

static int init(const parsec_prof_module_api_t *api, void **state)
{
    prof = api;
    overall = (longest_t){0};
    *state = &overall;
    return 0;
}

static void *worker_begin(void *state, int worker)
{
    (void)state, (void)worker;
    return calloc(1, sizeof(longest_t));
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    (void)state;
    longest_t *mine = event->local;
    uint64_t now = prof->now();
    if (mine && event->hook == PARSEC_PROF_HOOK_EXEC_BEGIN)
        mine->began = now;
    else if (mine && mine->began && now - mine->began > mine->duration)
        *mine = (longest_t){.duration = now - mine->began, .task = event->task->identity};
}

static void worker_end(void *state, void *local)
{
    longest_t *all = state, *mine = local;
    if (mine && mine->duration > all->duration)
        *all = *mine;
    free(mine);
}

static void fini(void *state)
{
    const longest_t *all = state;
    const parsec_prof_class_info_t *task_class = prof->find_class(all->task.type);
    if (task_class)
        prof->warn("longest: %s %llu took %.3f ms", task_class->name,
                   (unsigned long long)all->task.id, (double)all->duration / 1e6);
}

const parsec_prof_module_t parsec_prof_module = {
    .size = sizeof(parsec_prof_module_t),
    .version = PARSEC_PROF_MODULE_VERSION,
    .name = "longest",
    .help = "Names the longest task of the run.",
    .hooks = PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_EXEC_BEGIN) |
             PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_EXEC_END),
    .init = init,
    .fini = fini,
    .worker_begin = worker_begin,
    .worker_end = worker_end,
    .hook = hook};
