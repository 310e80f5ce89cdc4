/* The pool. Each worker takes the newest task of its own queue, or else steals the oldest of
 * another's. Every call that starts with parsec_prof_ is a hook; docs/embedding.md explains them.
 */
#include "pool.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { TASKPOOL = 1 };

struct pool_task {
    parsec_prof_task_t profile;
    pool_body_fn *body;
    atomic_int waiting_for;
    pool_task_t **successors;
    size_t nb_successors;
    TAILQ_ENTRY(pool_task) in_queue;
    pool_task_t *older;
    max_align_t parameters[];
};

typedef struct {
    pool_t *pool;
    int number;
    pthread_t thread;
    pthread_mutex_t lock;
    TAILQ_HEAD(queue, pool_task) queue;
} worker_t;

struct pool {
    void *context;
    pool_task_t *newest;
    size_t nb_tasks;
    atomic_size_t unfinished;
    sem_t queued; /* one for each task in a queue, and at the end one for each worker */
    int nb_workers;
    worker_t workers[];
};

static void *need(void *memory)
{
    if (!memory) {
        fputs("pool: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

static void begin_worker(int number)
{
    char name[32];
    snprintf(name, sizeof name, "worker %d", number);
    parsec_prof_worker_begin(number, name);
}

pool_t *pool_new(const char *name, int nb_workers, void *context)
{
    pool_t *pool = need(calloc(1, sizeof *pool + nb_workers * sizeof(worker_t)));
    pool->context = context;
    pool->nb_workers = nb_workers;
    sem_init(&pool->queued, 0, 0);
    for (int number = 0; number < nb_workers; number++) {
        worker_t *worker = &pool->workers[number];
        *worker = (worker_t){.pool = pool, .number = number, .lock = PTHREAD_MUTEX_INITIALIZER};
        TAILQ_INIT(&worker->queue);
    }
    begin_worker(0);
    parsec_prof_taskpool_begin(TASKPOOL, name);
    return pool;
}

pool_task_t *pool_add(pool_t *pool, int task_class, pool_body_fn *body, const void *parameters,
                      size_t size)
{
    pool_task_t *task = need(calloc(1, sizeof *task + size));
    memcpy(task->parameters, parameters, size);
    task->body = body;
    task->older = pool->newest;
    pool->newest = task;
    task->profile = parsec_prof_task_make(task_class, TASKPOOL, pool->nb_tasks++, task->parameters);
    parsec_prof_task_created(&task->profile);
    return task;
}

void pool_order(pool_task_t *predecessor, pool_task_t *task)
{
    if (!predecessor)
        return;
    predecessor->successors = need(
        realloc(predecessor->successors, (predecessor->nb_successors + 1) * sizeof(pool_task_t *)));
    predecessor->successors[predecessor->nb_successors++] = task;
    task->waiting_for++;
    parsec_prof_task_dependency(predecessor->profile.identity, task->profile.identity);
}

static void schedule(worker_t *worker, pool_task_t *task)
{
    parsec_prof_phase_begin(PARSEC_PROF_PHASE_SCHEDULE, &task->profile);
    parsec_prof_task_ready(&task->profile);
    pthread_mutex_lock(&worker->lock);
    TAILQ_INSERT_TAIL(&worker->queue, task, in_queue);
    pthread_mutex_unlock(&worker->lock);
    sem_post(&worker->pool->queued);
    parsec_prof_phase_end(PARSEC_PROF_PHASE_SCHEDULE, NULL); /* the task may be running by now */
}

static pool_task_t *take(worker_t *from, bool newest)
{
    pthread_mutex_lock(&from->lock);
    pool_task_t *task = newest ? TAILQ_LAST(&from->queue, queue) : TAILQ_FIRST(&from->queue);
    if (task)
        TAILQ_REMOVE(&from->queue, task, in_queue);
    pthread_mutex_unlock(&from->lock);
    return task;
}

/* Waits for a task; NULL once all have ended. The wait is in no span, so it counts as idle. */
static pool_task_t *select_task(worker_t *worker)
{
    pool_t *pool = worker->pool;
    while (sem_wait(&pool->queued) != 0)
        continue;
    if (pool->unfinished == 0)
        return NULL;
    parsec_prof_phase_begin(PARSEC_PROF_PHASE_SELECT, NULL);
    int victim = worker->number;
    pool_task_t *task;
    while (!(task = take(&pool->workers[victim], victim == worker->number)))
        victim = (victim + 1) % pool->nb_workers;
    if (victim != worker->number)
        task->profile.stolen_from = victim;
    parsec_prof_phase_end(PARSEC_PROF_PHASE_SELECT, &task->profile);
    return task;
}

static void execute(worker_t *worker, pool_task_t *task)
{
    parsec_prof_task_begin(&task->profile);
    task->body(worker->pool->context, task->parameters);
    parsec_prof_task_end(&task->profile);

    parsec_prof_phase_begin(PARSEC_PROF_PHASE_RELEASE_DEPS, &task->profile);
    for (size_t i = 0; i < task->nb_successors; i++)
        if (--task->successors[i]->waiting_for == 0)
            schedule(worker, task->successors[i]);
    parsec_prof_phase_end(PARSEC_PROF_PHASE_RELEASE_DEPS, &task->profile);
}

static void work(worker_t *worker)
{
    pool_t *pool = worker->pool;
    for (pool_task_t *task; (task = select_task(worker));) {
        execute(worker, task);
        if (--pool->unfinished == 0)
            for (int i = 0; i < pool->nb_workers; i++)
                sem_post(&pool->queued);
    }
}

static void *thread_main(void *argument)
{
    worker_t *worker = argument;
    begin_worker(worker->number);
    work(worker);
    parsec_prof_worker_end();
    return NULL;
}

static void run_tasks(pool_t *pool)
{
    pool->unfinished = pool->nb_tasks;
    for (pool_task_t *task = pool->newest; task; task = task->older)
        if (task->waiting_for == 0)
            schedule(&pool->workers[0], task);
    for (int i = 1; i < pool->nb_workers; i++) {
        int error = pthread_create(&pool->workers[i].thread, NULL, thread_main, &pool->workers[i]);
        if (error) {
            fprintf(stderr, "pool: cannot start worker %d: %s\n", i, strerror(error));
            exit(1);
        }
    }
    work(&pool->workers[0]);
    for (int i = 1; i < pool->nb_workers; i++)
        pthread_join(pool->workers[i].thread, NULL);
}

size_t pool_run(pool_t *pool)
{
    size_t nb_tasks = pool->nb_tasks;
    if (nb_tasks > 0)
        run_tasks(pool);
    parsec_prof_taskpool_end(TASKPOOL);
    parsec_prof_worker_end();
    for (pool_task_t *task = pool->newest, *older; task; task = older) {
        older = task->older;
        free(task->successors);
        free(task);
    }
    sem_destroy(&pool->queued);
    free(pool);
    return nb_tasks;
}
