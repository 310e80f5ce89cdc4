/* Compresses pieces in several threads, and keeps them in a temporary file. */
#include "tools/tables/packed/spool.h"

#include "base/files/file.h"
#include "base/storage/store.h"
#include "tools/tables/fail.h"
#include "tools/tables/packed/chunk.h"

#include <errno.h>
#include <pthread.h>

/* ---- The threads. Jobs come back in the order in which they went in, so the output does not
 * depend on their number. ---- */

typedef struct {
    chain_t *chain;
    piece_t piece; /* if it is to be packed, the pool fills `packed` and sets the size */
    uint8_t *rows;
    PP_ARRAY(uint8_t) packed;
    bool done;
} job_t;

typedef struct pool pool_t;

typedef struct {
    pool_t *pool;
    pthread_t thread;
    chunk_packer_t *packer;
} worker_t;

/* A ring of jobs: those from `taken` to `started` are being packed or done, and those from there to
 * `added` wait for a thread. Only the main thread moves `taken` and `added`. */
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

/* Threads that the system refuses are done without. */
static pool_t *pool_new(int level, unsigned nb_threads)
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
        if (pool->nb_workers > 0 && pthread_create(&worker->thread, NULL, work, worker) != 0) {
            chunk_packer_free(worker->packer);
            break;
        }
    }
    return pool;
}

static void pool_free(pool_t *pool)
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

static void pool_add(pool_t *pool, chain_t *chain, piece_t piece, uint8_t *rows)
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

/* Waits for the oldest job, and works meanwhile. The job lasts until the next pool_add(). NULL if
 * there is none. A size of 0 means that memory ran out. */
static job_t *pool_take(pool_t *pool)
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

/* ---- The file. A piece's position is the offset of its data, just after its header, so it is
 * never 0. ---- */

struct spool {
    char *folder;
    pp_store_t store;
    int level;
    pool_t *pool;
    PP_ARRAY(uint8_t) data, rows;
};

static int64_t header_of(int64_t position)
{
    return position - (int64_t)sizeof(piece_t);
}

spool_t *spool_new(const char *folder, int level, unsigned nb_threads)
{
    spool_t *spool = allocate(1, sizeof *spool);
    spool->folder = format_text("%s", pp_temp_folder(folder));
    spool->store.folder = spool->folder;
    need_temp_file(spool->folder, pp_store_flush(&spool->store));
    spool->level = level;
    spool->pool = pool_new(level, nb_threads);
    return spool;
}

void spool_free(spool_t *spool)
{
    pool_free(spool->pool);
    pp_store_free(&spool->store);
    pp_array_free(&spool->data);
    pp_array_free(&spool->rows);
    free(spool->folder);
    free(spool);
}

int spool_level(const spool_t *spool)
{
    return spool->level;
}

static void link_piece(spool_t *spool, chain_t *chain, int64_t position)
{
    _Static_assert(offsetof(piece_t, next) == 0, "the link starts the header");
    if (chain->first)
        need_temp_file(spool->folder, pp_store_write(&spool->store, &position, sizeof position,
                                                     header_of(chain->last)));
    else
        chain->first = position;
    chain->last = position;
}

static void store(spool_t *spool, chain_t *chain, const piece_t *piece, const uint8_t *data)
{
    need_temp_file(spool->folder, pp_store_add(&spool->store, piece, sizeof *piece));
    int64_t position = pp_store_size(&spool->store);
    need_temp_file(spool->folder, pp_store_add(&spool->store, data, piece->size));
    link_piece(spool, chain, position);
}

static bool store_oldest(spool_t *spool)
{
    job_t *job = pool_take(spool->pool);
    if (!job)
        return false;
    need_memory(job->piece.size > 0);
    store(spool, job->chain, &job->piece, job->piece.packed ? job->packed.items : job->rows);
    free(job->rows);
    return true;
}

void spool_submit(spool_t *spool, chain_t *chain, piece_t piece, uint8_t *rows)
{
    if (spool->pool->added - spool->pool->taken == spool->pool->capacity)
        store_oldest(spool);
    piece.size = piece.nb_rows * piece.row_size;
    piece.packed = spool->level != LEVEL_NONE && piece.size >= SMALL_PIECE;
    pool_add(spool->pool, chain, piece, rows);
}

void spool_drain(spool_t *spool)
{
    while (store_oldest(spool))
        continue;
}

void spool_append(spool_t *spool, chain_t *chain, piece_t piece, const uint8_t *data)
{
    spool_drain(spool);
    store(spool, chain, &piece, data);
}

int64_t spool_take(spool_t *spool, chain_t *chain, piece_t *piece)
{
    int64_t position = chain->first;
    if (position) {
        need_temp_file(spool->folder,
                       pp_store_read(&spool->store, piece, sizeof *piece, header_of(position)));
        chain->first = position == chain->last ? 0 : piece->next;
    }
    return position;
}

void spool_link(spool_t *spool, chain_t *chain, int64_t position)
{
    spool_drain(spool);
    link_piece(spool, chain, position);
}

const uint8_t *spool_data(spool_t *spool, int64_t position, const piece_t *piece)
{
    need_memory(pp_array_reserve(&spool->data, piece->size));
    need_temp_file(spool->folder,
                   pp_store_read(&spool->store, spool->data.items, piece->size, position));
    return spool->data.items;
}

const uint8_t *spool_rows(spool_t *spool, int64_t position, const piece_t *piece)
{
    const uint8_t *data = spool_data(spool, position, piece);
    if (!piece->packed)
        return data;
    need_memory(pp_array_reserve(&spool->rows, (size_t)piece->nb_rows * piece->row_size));
    if (!chunk_unpack(data, piece->size, piece->nb_rows, piece->row_size, spool->rows.items))
        need_temp_file(spool->folder, errno == ENOMEM ? -ENOMEM : -EIO);
    return spool->rows.items;
}
