/* Runs threads whose lives and use of the CPU are known. Usage: scheduled_host CASE. A thread that
 * works prints its stream's name, and the CPU time and the elapsed time of that work. */
#include <inttypes.h>
#include <parsec_prof.h>
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND UINT64_C(1000000)

static int step;
static pthread_barrier_t barrier;

static uint64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

static void work(const char *name, unsigned spin_ms, unsigned sleep_ms)
{
    parsec_prof_span_t span = parsec_prof_begin(NULL, step, 0, 0, NULL);
    uint64_t begin = parsec_prof_now(), before = cpu_time();
    while (cpu_time() - before < spin_ms * MILLISECOND)
        continue;
    if (sleep_ms)
        usleep(1000 * sleep_ms);
    printf("%s %" PRIu64 " %" PRIu64 "\n", name, cpu_time() - before, parsec_prof_now() - begin);
    fflush(stdout);
    parsec_prof_end(NULL, span, NULL);
}

static void mark(parsec_prof_stream_t *stream)
{
    parsec_prof_mark(stream, step, 0, 0, NULL);
}

static void bind_to_first_cpu(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int first = 0;
    while (!CPU_ISSET(first, &cpus))
        first++;
    CPU_ZERO(&cpus);
    CPU_SET(first, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void *sleep_or_spin(void *name)
{
    parsec_prof_worker_begin(PARSEC_PROF_NO_WORKER, name);
    bool sleeps = strcmp(name, "sleeper") == 0;
    work(name, sleeps ? 0 : 100, sleeps ? 150 : 0);
    return NULL;
}

static void *share_a_core(void *name)
{
    parsec_prof_worker_begin(PARSEC_PROF_NO_WORKER, name);
    bind_to_first_cpu();
    pthread_barrier_wait(&barrier);
    work(name, 50, 0);
    parsec_prof_worker_end();
    return NULL;
}

static void *use_own_stream(void *unused)
{
    parsec_prof_stream_add_information(NULL, "helper", "yes");
    mark(NULL);
    return unused;
}

static void *open_and_write(void *name)
{
    mark(parsec_prof_stream_open(name, PARSEC_PROF_STREAM_WORKER, 0));
    return NULL;
}

static void *write_unbound(void *stream)
{
    mark(stream);
    return NULL;
}

static void *write_bound(void *stream)
{
    parsec_prof_stream_bind(stream);
    mark(NULL);
    return NULL;
}

static void run_threads(void *(*run)(void *), int count, void *const *arguments)
{
    pthread_t threads[4];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, arguments[i]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_thread(void *(*run)(void *), void *argument)
{
    run_threads(run, 1, &argument);
}

static parsec_prof_stream_t *open_stream(const char *name)
{
    return parsec_prof_stream_open(name, PARSEC_PROF_STREAM_WORKER, 0);
}

static void live_lives(void)
{
    parsec_prof_worker_begin(0, "main");
    mark(NULL);
    run_thread(use_own_stream, NULL);
    run_thread(open_and_write, "left open");
    run_thread(write_unbound, open_stream("written by another"));
    parsec_prof_stream_t *in_turn = open_stream("bound in turn");
    run_thread(write_bound, in_turn);
    run_thread(write_bound, in_turn);
    parsec_prof_stream_t *handed = open_stream("handed around");
    parsec_prof_stream_t *before = parsec_prof_stream_bind(handed);
    mark(NULL);
    parsec_prof_stream_bind(before);
    run_thread(write_bound, handed);
    parsec_prof_stream_t *supplied = parsec_prof_stream_open("supplied", PARSEC_PROF_STREAM_WORKER,
                                                             PARSEC_PROF_STREAM_SUPPLIED_TIME);
    parsec_prof_stream_set_time(supplied, parsec_prof_now());
    run_thread(write_bound, supplied);
    mark(NULL);
}

static void mark_at_exit(void)
{
    mark(NULL);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "late") == 0)
        usleep(100000);
    parsec_prof_init();
    step = parsec_prof_type("step", PARSEC_PROF_ROLE_TASK, NULL);
    if (strcmp(name, "apart") == 0) {
        run_threads(sleep_or_spin, 2, (void *[]){"sleeper", "spinner"});
    } else if (strcmp(name, "crowded") == 0) {
        pthread_barrier_init(&barrier, NULL, 4);
        run_threads(share_a_core, 4, (void *[]){"a", "b", "c", "d"});
    } else if (strcmp(name, "lives") == 0) {
        live_lives();
    } else if (strcmp(name, "many") == 0) {
        for (int i = 0; i < 300; i++)
            run_thread(use_own_stream, NULL);
        run_thread(sleep_or_spin, "spinner");
    } else if (strcmp(name, "late") == 0) {
        work("main", 20, 0);
        return atexit(mark_at_exit);
    } else if (strcmp(name, "killed") == 0) {
        run_thread(sleep_or_spin, "spinner");
        work("main", 100, 300);
        raise(SIGKILL);
    }
    return parsec_prof_fini() < 0;
}
