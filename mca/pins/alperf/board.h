/* The shared memory in which alperf publishes its totals, and which `parsec-prof top` reads.
 *
 * The process holds a POSIX write lock on the file while it runs, and sets `magic` last. So a board
 * with its magic and no lock was left by a process that died, and may be removed. */
#ifndef PP_ALPERF_BOARD_H
#define PP_ALPERF_BOARD_H

#include <stdatomic.h>
#include <stdint.h>

#define PP_BOARD_FOLDER "/dev/shm"
#define PP_BOARD_PREFIX "parsec_prof-alperf-"
#define PP_BOARD_MAGIC UINT64_C(0x3166726570706C61) /* changes with the layout */

/* Workers share out the shards by their number. The last row is for all further classes. */
enum { PP_BOARD_SHARDS = 64, PP_BOARD_ROWS = 512, PP_BOARD_NAME_SIZE = 124 };

typedef struct {
    _Atomic uint64_t opened;           /* spans, by a begin or a resumption */
    _Atomic uint64_t ended, suspended; /* the two ways in which a span closes */
    _Atomic uint64_t nanoseconds;      /* of the closed spans, without the tasks inside them */
} pp_board_cell_t;

typedef struct {
    _Atomic uint32_t named;
    char name[PP_BOARD_NAME_SIZE];
} pp_board_row_t;

typedef struct {
    _Atomic uint64_t magic;
    uint64_t started; /* CLOCK_MONOTONIC, in nanoseconds */
    int32_t pid, rank;
    char program[104];
    pp_board_row_t rows[PP_BOARD_ROWS];
    pp_board_cell_t cells[PP_BOARD_SHARDS][PP_BOARD_ROWS];
} pp_board_t;

#endif
