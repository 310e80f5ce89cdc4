/* A module that says what it is told, and that checks the order of its callbacks. */
#include "mca/common/support.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const parsec_prof_module_api_t *api;
    char mode[16];
    atomic_int nb_workers;
} echo_t;

#define SAY(echo, ...)                                                                             \
    (strcmp((echo)->mode, "quiet") ? (echo)->api->warn("echo " __VA_ARGS__) : (void)0)

static int init(const parsec_prof_module_api_t *api, void **state)
{
    echo_t *echo = *state = calloc(1, sizeof *echo);
    if (!echo)
        abort();
    echo->api = api;
    api->param_get("pins_echo_mode", echo->mode, sizeof echo->mode);
    SAY(echo, "init %s", echo->mode);
    if (strcmp(echo->mode, "fail") != 0)
        return 0;
    free(echo);
    return -EPERM;
}

static void fini(void *state)
{
    echo_t *echo = state;
    if (echo->nb_workers != 0)
        abort();
    SAY(echo, "fini");
    free(echo);
}

static void *worker_begin(void *state, int worker)
{
    echo_t *echo = state;
    int *local = malloc(sizeof *local);
    if (!local)
        abort();
    echo->nb_workers++;
    SAY(echo, "worker_begin %d", worker);
    *local = worker;
    return local;
}

static void worker_end(void *state, void *local)
{
    echo_t *echo = state;
    echo->nb_workers--;
    SAY(echo, "worker_end %d", *(int *)local);
    *(volatile int *)local = -1;
    free(local);
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    const echo_t *echo = state;
    if (*(int *)event->local != event->worker)
        abort();
    char parameters[64];
    echo->api->describe_parameters(event->task, parameters, sizeof parameters);
    if (event->task)
        SAY(echo, "%u %s(%s) recorded=%d", event->hook,
            PP_CLASS_NAME(echo->api, event->task->identity.type), parameters, event->recorded);
    else
        SAY(echo, "%u", event->hook);
    errno = EDOM;
}

static const parsec_prof_param_t params[] = {{"pins_echo_mode", "loud", "loud, quiet or fail"},
                                             {0}};

const parsec_prof_module_t parsec_prof_module = {PP_MODULE("echo"), .help = "Says what it is told.",
                                                 .params = params, .hooks = UINT64_MAX,
                                                 PP_MODULE_CALLBACKS};
