/* A piece's position is the offset of its data, just after its header, so it is never 0. */
#include "tools/tables/packed/spool.h"

#include "base/files/file.h"
#include "base/storage/store.h"
#include "tools/tables/fail.h"
#include "tools/tables/packed/chunk.h"
#include "tools/tables/packed/pool.h"

#include <errno.h>

struct spool {
    char *folder;
    pp_store_t store;
    int level;
    pool_t *pool;
    PP_ARRAY(uint8_t) data, rows;
};

static void check(const spool_t *spool, int result)
{
    if (result < 0)
        fail(PP_TEMP_FAILURE(spool->folder, result));
}

static int64_t header_of(int64_t position)
{
    return position - (int64_t)sizeof(piece_t);
}

spool_t *spool_new(const char *folder, int level, unsigned nb_threads)
{
    spool_t *spool = allocate(1, sizeof *spool);
    spool->folder = format_text("%s", pp_temp_folder(folder));
    spool->store.folder = spool->folder;
    check(spool, pp_store_flush(&spool->store));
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
        check(spool,
              pp_store_write(&spool->store, &position, sizeof position, header_of(chain->last)));
    else
        chain->first = position;
    chain->last = position;
}

static void store(spool_t *spool, chain_t *chain, const piece_t *piece, const uint8_t *data)
{
    check(spool, pp_store_add(&spool->store, piece, sizeof *piece));
    int64_t position = pp_store_size(&spool->store);
    check(spool, pp_store_add(&spool->store, data, piece->size));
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
    if (pool_is_full(spool->pool))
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
        check(spool, pp_store_read(&spool->store, piece, sizeof *piece, header_of(position)));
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
    check(spool, pp_store_read(&spool->store, spool->data.items, piece->size, position));
    return spool->data.items;
}

const uint8_t *spool_rows(spool_t *spool, int64_t position, const piece_t *piece)
{
    const uint8_t *data = spool_data(spool, position, piece);
    if (!piece->packed)
        return data;
    need_memory(pp_array_reserve(&spool->rows, (size_t)piece->nb_rows * piece->row_size));
    if (!chunk_unpack(data, piece->size, piece->nb_rows, piece->row_size, spool->rows.items))
        check(spool, errno == ENOMEM ? -ENOMEM : -EIO);
    return spool->rows.items;
}
