/* A ring of jobs: those from `taken` to `started` are being packed or done, and those from there to
 * `added` wait for a thread. Only the main thread moves `taken` and `added`. */
#include "tools/tables/packed/pool.h"

#include "tools/tables/fail.h"
#include "tools/tables/packed/chunk.h"

#include <pthread.h>

typedef struct {
    pool_t *pool;
    pthread_t thread;
    chunk_packer_t *packer;
} worker_t;

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_result;
    size_t taken, started, added, capacity;
    bool closing;
    job_t *jobs;
    unsigned nb_workers; /* the first is the main thread */
    worker_t *workers;
};

static void pack(job_t *job, chunk_packer_t *packer)
{
    piece_t *piece = &job->piece;
    piece->size = 0;
    if (pp_array_reserve(&job->packed, chunk_bound(piece->nb_rows, piece->row_size)))
        piece->size = (uint32_t)chunk_pack(packer, job->rows, piece->nb_rows, piece->row_size,
                                           job->packed.items);
}

/* With the lock held: does a job if one waits, and otherwise sleeps on `event`. */
static void work_or_wait(worker_t *worker, pthread_cond_t *event)
{
    pool_t *pool = worker->pool;
    if (pool->started == pool->added) {
        pthread_cond_wait(event, &pool->lock);
        return;
    }
    job_t *job = &pool->jobs[pool->started++ % pool->capacity];
    if (job->piece.packed) {
        pthread_mutex_unlock(&pool->lock);
        pack(job, worker->packer);
        pthread_mutex_lock(&pool->lock);
    }
    job->done = true;
    pthread_cond_signal(&pool->has_result);
}

static void *work(void *argument)
{
    worker_t *worker = argument;
    pool_t *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing)
        work_or_wait(worker, &pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

pool_t *pool_new(int level, unsigned nb_threads)
{
    pool_t *pool = allocate(1, sizeof *pool);
    *pool = (pool_t){.lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_work = PTHREAD_COND_INITIALIZER,
                     .has_result = PTHREAD_COND_INITIALIZER,
                     .capacity = 2 * nb_threads - 1};
    pool->jobs = allocate(pool->capacity, sizeof *pool->jobs);
    pool->workers = allocate(nb_threads, sizeof *pool->workers);
    for (; pool->nb_workers < nb_threads; pool->nb_workers++) {
        worker_t *worker = &pool->workers[pool->nb_workers];
        *worker = (worker_t){.pool = pool, .packer = chunk_packer_new(level)};
        need_memory(worker->packer);
        if (pool->nb_workers > 0 && pthread_create(&worker->thread, NULL, work, worker) != 0) {
            chunk_packer_free(worker->packer);
            break;
        }
    }
    return pool;
}

void pool_free(pool_t *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->nb_workers; i++) {
        if (i > 0)
            pthread_join(pool->workers[i].thread, NULL);
        chunk_packer_free(pool->workers[i].packer);
    }
    for (size_t i = pool->taken; i < pool->added; i++)
        free(pool->jobs[i % pool->capacity].rows);
    for (size_t i = 0; i < pool->capacity; i++)
        pp_array_free(&pool->jobs[i].packed);
    free(pool->jobs);
    free(pool->workers);
    free(pool);
}

bool pool_is_full(const pool_t *pool)
{
    return pool->added - pool->taken == pool->capacity;
}

void pool_add(pool_t *pool, chain_t *chain, piece_t piece, uint8_t *rows)
{
    pthread_mutex_lock(&pool->lock);
    job_t *job = &pool->jobs[pool->added++ % pool->capacity];
    job->chain = chain;
    job->piece = piece;
    job->rows = rows;
    job->done = false;
    pthread_mutex_unlock(&pool->lock);
    if (piece.packed)
        pthread_cond_signal(&pool->has_work);
}

job_t *pool_take(pool_t *pool)
{
    if (pool->taken == pool->added)
        return NULL;
    job_t *job = &pool->jobs[pool->taken++ % pool->capacity];
    pthread_mutex_lock(&pool->lock);
    while (!job->done)
        work_or_wait(&pool->workers[0], &pool->has_result);
    pthread_mutex_unlock(&pool->lock);
    return job;
}
