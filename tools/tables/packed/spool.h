/* The spool holds every table's rows, compressed, until the run has been read and the tables' sizes
 * and columns are known. It is a temporary file with one linked list of pieces per table, so it
 * takes no memory per piece. Rows are compressed by a pool of threads, and stored in the order in
 * which they were handed over. Only the main thread calls these functions. */
#ifndef PP_TOOLS_TABLES_PACKED_SPOOL_H
#define PP_TOOLS_TABLES_PACKED_SPOOL_H

#include "base/containers/array.h"

#include <stdint.h>

/* What a table's values have asked of its columns so far; the table's owner gives the bits their
 * meaning. Bits are only ever added, and adding one never narrows or moves a column. */
typedef struct {
    uint64_t bits, text;
} shape_t;

/* Consecutive rows of one table. */
typedef struct {
    int64_t next;
    shape_t shape;
    uint32_t nb_rows, row_size;
    uint32_t size;   /* of the data, which follows */
    uint32_t packed; /* whether the data is from chunk_pack(), or the rows themselves */
} piece_t;

/* Where a table's pieces are. A zeroed chain is empty. */
typedef struct {
    int64_t first, last;
} chain_t;

/* Fewer bytes than this are not worth compressing. */
enum { SMALL_PIECE = 2048 };

typedef struct spool spool_t;

/* `nb_threads` counts the caller's. */
spool_t *spool_new(const char *folder, int level, unsigned nb_threads);
void spool_free(spool_t *spool);

int spool_level(const spool_t *spool);

/* Takes over `rows`, which are from malloc(). They join the chain later, by spool_drain() at the
 * latest, and the chain must not move until then. */
void spool_submit(spool_t *spool, chain_t *chain, piece_t piece, uint8_t *rows);

void spool_drain(spool_t *spool);

/* Appends a piece that is ready. */
void spool_append(spool_t *spool, chain_t *chain, piece_t piece, const uint8_t *data);

/* Moves the first piece of a drained chain to *piece, and says where it is; 0 if there is none. */
int64_t spool_take(spool_t *spool, chain_t *chain, piece_t *piece);

/* Appends a piece that was taken from a chain, without copying it. */
void spool_link(spool_t *spool, chain_t *chain, int64_t position);

/* The data of a piece, or its rows. Each lasts until the next call of either. */
const uint8_t *spool_data(spool_t *spool, int64_t position, const piece_t *piece);
const uint8_t *spool_rows(spool_t *spool, int64_t position, const piece_t *piece);

#endif
