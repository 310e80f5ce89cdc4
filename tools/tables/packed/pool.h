/* Threads that compress pieces. Jobs come back in the order in which they went in, so the output
 * does not depend on the number of threads. */
#ifndef PP_TOOLS_TABLES_PACKED_POOL_H
#define PP_TOOLS_TABLES_PACKED_POOL_H

#include "tools/tables/packed/spool.h"

typedef struct {
    chain_t *chain;
    piece_t piece; /* if it is to be packed, the pool fills `packed` and sets the size */
    uint8_t *rows;
    PP_ARRAY(uint8_t) packed;
    bool done;
} job_t;

typedef struct pool pool_t;

/* `nb_threads` counts the caller's, which works while it waits. Threads that the system refuses are
 * done without. */
pool_t *pool_new(int level, unsigned nb_threads);
void pool_free(pool_t *pool);

bool pool_is_full(const pool_t *pool);

/* The pool must not be full. */
void pool_add(pool_t *pool, chain_t *chain, piece_t piece, uint8_t *rows);

/* Waits for the oldest job, which lasts until the next pool_add(). NULL if there is none. A size of
 * 0 means that memory ran out. */
job_t *pool_take(pool_t *pool);

#endif
