/* The list of workers, and how a thread enters and leaves it. */

#include "parsec_prof/hooks/modules.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/stream/stream.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PP_THREAD_LOCAL pp_worker_t *pp_this_worker;

static struct {
    pthread_mutex_t lock;
    sigset_t signals; /* of the lock's holder, on which a handler may call fork() or exit() */
    pp_worker_t *first;
    pthread_key_t exit_key;
    bool has_exit_key;
} workers = {.lock = PTHREAD_MUTEX_INITIALIZER};

pp_worker_t *pp_workers_lock(void)
{
    sigset_t signals;
    pp_defer_signals(&signals);
    pthread_mutex_lock(&workers.lock);
    workers.signals = signals;
    return workers.first;
}

void pp_workers_unlock(void)
{
    sigset_t signals = workers.signals;
    pthread_mutex_unlock(&workers.lock);
    pp_restore_signals(&signals, 0);
}

static void free_worker(pp_worker_t *worker)
{
    pp_array_free(&worker->phases.open);
    free(worker);
}

static void end_worker(void *ending)
{
    pp_worker_t *worker = ending;
    pp_workers_lock();
    pp_modules_end_worker(worker);
    pp_worker_t **link = &workers.first;
    while (*link != worker)
        link = &(*link)->next;
    *link = worker->next;
    pp_workers_unlock();
    if (worker->stream) {
        parsec_prof_stream_t *bound = parsec_prof_stream_bind(worker->stream_before);
        if (bound != worker->stream)
            parsec_prof_stream_bind(bound); /* the host has bound another since */
        parsec_prof_stream_close(worker->stream);
    } else {
        pp_owner_leaves(pp_bound_stream);
    }
    pp_this_worker = NULL;
    free_worker(worker);
}

static void insert(pp_worker_t *worker, int number)
{
    pp_worker_t **link = &workers.first;
    worker->number = number < 0 ? 0 : number;
    for (; *link && (*link)->number <= worker->number; link = &(*link)->next)
        if (number < 0 && (*link)->number == worker->number)
            worker->number++;
    worker->next = *link;
    *link = worker;
}

static pp_worker_t *new_worker(int number)
{
    pp_worker_t *worker = aligned_alloc(_Alignof(pp_worker_t), sizeof *worker);
    if (!worker)
        return NULL;
    memset(worker, 0, sizeof *worker);
    pp_workers_lock();
    if (!workers.has_exit_key)
        workers.has_exit_key = pthread_key_create(&workers.exit_key, end_worker) == 0;
    if (workers.has_exit_key && pthread_setspecific(workers.exit_key, worker) == 0) {
        insert(worker, number);
        pp_this_worker = worker;
    } else {
        free(worker);
    }
    pp_workers_unlock();
    return pp_this_worker;
}

pp_worker_t *pp_worker_adopt(void)
{
    PP_KEEP_ERRNO;
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    pp_worker_t *worker = new_worker(PARSEC_PROF_NO_WORKER);
    if (!worker && !atomic_flag_test_and_set(&warned))
        parsec_prof_warn("no memory for a worker: modules miss some of its hooks");
    if (!worker)
        PP_MISSED_ONCE("Modules missed the tasks of some threads, as memory ran out.");
    return worker;
}

/* The information lets a report count this worker even if it never gets a task. */
static void bind_stream(pp_worker_t *worker)
{
    char number[16];
    snprintf(number, sizeof number, "%d", worker->number);
    worker->stream_before = parsec_prof_stream_bind(worker->stream);
    parsec_prof_stream_add_information(worker->stream, "worker", number);
}

int parsec_prof_worker_begin(int number, const char *name)
{
    PP_KEEP_ERRNO;
    if (number < PARSEC_PROF_NO_WORKER || number >= PARSEC_PROF_MAX_STREAMS)
        return pp_fail(EINVAL, "a worker's number must be from 0 to %d, not %d",
                       PARSEC_PROF_MAX_STREAMS - 1, number);
    parsec_prof_worker_end();
    pp_worker_t *worker = new_worker(number);
    if (!worker)
        return pp_fail(ENOMEM, "no memory for worker %d", number);
    if (name) {
        worker->stream = parsec_prof_stream_open(name, PARSEC_PROF_STREAM_WORKER, 0);
        if (worker->stream)
            bind_stream(worker);
    } else if (parsec_prof_is_on()) {
        pp_owner_claim(pp_stream_of_thread());
    }
    int status = name && !worker->stream ? -EINVAL : 0;
    if (status == 0)
        pp_modules_begin_worker(worker);
    return status;
}

void parsec_prof_worker_end(void)
{
    PP_KEEP_ERRNO;
    if (!pp_this_worker)
        return;
    pthread_setspecific(workers.exit_key, NULL);
    end_worker(pp_this_worker);
}

void pp_workers_keep_only_caller(void)
{
    for (pp_worker_t *worker = workers.first, *next; worker; worker = next) {
        next = worker->next;
        if (worker != pp_this_worker)
            free(worker); /* its stack of phases may have been in the middle of growing */
    }
    workers.first = pp_this_worker;
    if (pp_this_worker) {
        pp_this_worker->next = NULL;
        pp_this_worker->attached = false;
    }
}
