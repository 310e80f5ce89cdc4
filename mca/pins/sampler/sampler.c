/* sampler: keeps an outside profiler on exactly while some thread is in an included region or task.
 * Of the included and the excluded ones that a thread is in, the innermost decides. */
#include "base/text/parse.h"
#include "base/threads/thread.h"
#include "mca/common/open_spans.h"
#include "mca/common/support.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The other end of `perf record --control`. */
typedef struct {
    int control, ack; /* -1 for none */
} perf_t;

enum { TIMEOUT_MS = 5000 };

static void perf_close(perf_t *perf)
{
    if (perf->control >= 0)
        close(perf->control);
    if (perf->ack >= 0)
        close(perf->ack);
    perf->control = perf->ack = -1;
}

/* A wrong number or path must not make us write into a file of the host's. */
static const char *open_end(const char *name, bool is_path, int access, int *fd)
{
    uint64_t number = 0;
    struct stat status;
    if (!is_path && !pp_parse_count(name, INT_MAX, &number))
        return "a descriptor is a number";
    if ((is_path ? stat(name, &status) : fstat((int)number, &status)) != 0)
        return strerror(errno);
    if (!S_ISFIFO(status.st_mode))
        return "it is no pipe; make one with mkfifo";
    *fd = is_path ? open(name, access | O_NONBLOCK | O_CLOEXEC)
                  : fcntl((int)number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (*fd < 0)
        return errno == ENXIO ? "no perf is listening" : strerror(errno);
    return NULL;
}

/* `text` is the argument of --control, and is cut up. Returns NULL, or what went wrong. */
static const char *perf_open(perf_t *perf, char *text)
{
    perf->control = perf->ack = -1;
    const char *kind = strsep(&text, ":"), *control = strsep(&text, ",");
    bool is_path = strcmp(kind, "fifo") == 0;
    if (!control || (!is_path && strcmp(kind, "fd") != 0))
        return "write fifo:CONTROL,ACK or fd:CONTROL,ACK, as for perf record --control";
    const char *problem = open_end(control, is_path, O_WRONLY, &perf->control);
    if (!problem && text)
        problem = open_end(text, is_path, O_RDONLY, &perf->ack);
    if (problem)
        perf_close(perf);
    return problem;
}

/* A sampler's signals come often, so the wait is cut into slices, and only whole ones count. */
static bool wait_for(int fd, short event)
{
    struct pollfd wanted = {fd, event, 0};
    for (int waited = 0; waited < TIMEOUT_MS;) {
        int ready = poll(&wanted, 1, 100);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0;
        waited += ready == 0 ? 100 : 1;
    }
    return false;
}

static const char *send_command(int fd, const char *command)
{
    if (!wait_for(fd, POLLOUT))
        return "perf does not read its commands";
    sigset_t signals;
    pp_block_signals(&signals);
    int error = write(fd, command, strlen(command)) < 0 ? errno : 0;
    pp_restore_signals(&signals, error);
    return error == EPIPE ? "perf has ended" : error ? strerror(error) : NULL;
}

static const char *await_ack(int fd)
{
    char answer[64];
    ssize_t length = 0;
    while (length <= 0 || !memchr(answer, '\n', (size_t)length)) {
        if (!wait_for(fd, POLLIN))
            return "perf does not answer";
        length = read(fd, answer, sizeof answer);
        if (length == 0 || (length < 0 && errno != EINTR && errno != EAGAIN))
            return "perf has ended";
    }
    return NULL;
}

/* Once perf has acknowledged the command, it has taken effect. A failure closes the pipes. */
static const char *perf_switch(perf_t *perf, bool on)
{
    if (perf->control < 0)
        return NULL;
    const char *problem = send_command(perf->control, on ? "enable\n" : "disable\n");
    if (!problem && perf->ack >= 0)
        problem = await_ack(perf->ack);
    if (problem)
        perf_close(perf);
    return problem;
}

static const parsec_prof_param_t params[] = {
    {"pins_sampler_perf", "", "What perf record got for --control: fifo:CONTROL,ACK or fd:N,M."},
    {0}};

static struct sampler {
    const parsec_prof_module_api_t *api;
    pp_open_group_t workers;
    pthread_mutex_t switching; /* held while `inside` leaves or reaches 0 */
    atomic_long inside;        /* threads */
    void (*hpctoolkit[2])(void);
    perf_t perf;
} sampler;

static void switch_tools(bool on)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* HPCToolkit is off during the wait for perf. */
    if (!on && sampler.hpctoolkit[false])
        sampler.hpctoolkit[false]();
    const char *problem = perf_switch(&sampler.perf, on);
    if (problem)
        sampler.api->warn("sampler: %s, and is no longer switched", problem);
    if (on && sampler.hpctoolkit[true])
        sampler.hpctoolkit[true]();
    pthread_setcancelstate(cancel_state, NULL);
}

/* `inside` leaves 0 only once the tools are on, so no thread gets ahead of them. */
static void count_thread(bool enters)
{
    long step = enters ? 1 : -1, count = atomic_load(&sampler.inside);
    while (count > 0 && count + step > 0)
        if (atomic_compare_exchange_weak(&sampler.inside, &count, count + step))
            return;
    pthread_mutex_lock(&sampler.switching);
    if (enters && atomic_load(&sampler.inside) == 0)
        switch_tools(true);
    if (atomic_fetch_add(&sampler.inside, step) + step == 0)
        switch_tools(false);
    pthread_mutex_unlock(&sampler.switching);
}

static void open_perf(const char *control)
{
    char text[2 * PATH_MAX];
    const char *problem = perf_open(&sampler.perf, strcpy(text, control)); /* NOLINT: it fits */
    if (problem)
        sampler.api->warn("sampler: %s cannot be \"%.600s\": %s", params[0].name, control, problem);
}

static int init(const parsec_prof_module_api_t *api, void **state)
{
    (void)state;
    sampler = (struct sampler){.api = api,
                               .workers = {PTHREAD_MUTEX_INITIALIZER, NULL, count_thread},
                               .switching = PTHREAD_MUTEX_INITIALIZER,
                               .perf = {-1, -1}};
    void *start = dlsym(RTLD_DEFAULT, "hpctoolkit_sampling_start");
    void *stop = dlsym(RTLD_DEFAULT, "hpctoolkit_sampling_stop");
    if (start && stop) {
        sampler.hpctoolkit[true] = (void (*)(void))start;
        sampler.hpctoolkit[false] = (void (*)(void))stop;
    }
    char control[2 * PATH_MAX];
    if (api->param_get(params[0].name, control, sizeof control) > 0)
        open_perf(control);
    else if (!start || !stop)
        api->warn("sampler: there is no profiler to switch; run under hpcrun, or set %s",
                  params[0].name);
    if (!sampler.hpctoolkit[true] && sampler.perf.control < 0)
        return -ENOENT;
    switch_tools(false);
    return 0;
}

static void fini(void *state)
{
    (void)state;
    perf_close(&sampler.perf);
}

static void *worker_begin(void *state, int worker)
{
    (void)state, (void)worker;
    return pp_open_spans_new(&sampler.workers);
}

static void worker_end(void *state, void *local)
{
    (void)state;
    pp_open_spans_free(local);
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    (void)state;
    if (!event->local)
        return;
    bool begins = !pp_hook_closes(event->hook);
    if (!begins)
        pp_open_spans_end(event->local, event->task->identity);
    pp_open_spans_trim(event->local);
    if (begins)
        pp_open_spans_begin(event->local, event->task->identity,
                            event->hook != PARSEC_PROF_HOOK_EXCLUDED_BEGIN);
}

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("sampler"),
    .help = "Turns HPCToolkit or perf record on only inside the included regions and tasks.",
    .params = params, .hooks = PP_SPAN_HOOKS | PP_REGION_HOOKS | PP_EXCLUDED_HOOKS,
    PP_MODULE_CALLBACKS};
