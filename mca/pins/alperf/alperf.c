/* The alperf module: keeps running totals per task class in shared memory, for a live monitor. */
#include "base/threads/thread.h"
#include "mca/common/nesting.h"
#include "mca/common/support.h"
#include "mca/pins/alperf/board.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const parsec_prof_module_api_t *api;
    char path[96];
    int fd;
    pp_board_t *board;
    _Atomic uint32_t nb_rows;
    /* By key: one more than the class's row, or 0. Only the pages that are used take memory. */
    _Atomic uint16_t rows[PARSEC_PROF_MAX_TYPES + 1];
} alperf_t;

/* Returns 0 or an errno value. */
static int map_board(alperf_t *alperf)
{
    if (fcntl(alperf->fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)
        return errno;
    /* Allocated now, or a full /dev/shm would raise SIGBUS later. */
    sigset_t signals;
    pp_block_signals(&signals);
    int error = posix_fallocate(alperf->fd, 0, sizeof(pp_board_t));
    pp_restore_signals(&signals, error);
    if (error)
        return error;
    alperf->board =
        mmap(NULL, sizeof(pp_board_t), PROT_READ | PROT_WRITE, MAP_SHARED, alperf->fd, 0);
    return alperf->board == MAP_FAILED ? errno : 0;
}

static int create_board(alperf_t *alperf)
{
    /* The time sets it apart from what a dead process, or one of another container, has left. */
    snprintf(alperf->path, sizeof alperf->path, PP_BOARD_FOLDER "/" PP_BOARD_PREFIX "%d-%llx",
             (int)getpid(), (unsigned long long)alperf->api->now());
    alperf->fd = open(alperf->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (alperf->fd < 0)
        return errno;
    int error = map_board(alperf);
    if (error) {
        unlink(alperf->path);
        close(alperf->fd);
    }
    return error;
}

static void name_row(pp_board_row_t *row, const char *name)
{
    snprintf(row->name, sizeof row->name, "%s", name);
    /* Release: the monitor reads the name once it sees this. */
    atomic_store_explicit(&row->named, 1, memory_order_release);
}

static int init(const parsec_prof_module_api_t *api, void **state)
{
    alperf_t *alperf = *state = calloc(1, sizeof *alperf);
    if (!alperf)
        return pp_module_no_memory(api, "alperf");
    alperf->api = api;
    int error = create_board(alperf);
    if (error) {
        api->warn("alperf: cannot create %s: %s", alperf->path, strerror(error));
        free(alperf);
        return -error;
    }
    pp_board_t *board = alperf->board;
    board->started = api->now();
    board->pid = getpid();
    board->rank = api->rank();
    snprintf(board->program, sizeof board->program, "%s", program_invocation_short_name);
    name_row(&board->rows[PP_BOARD_ROWS - 1], "(other classes)");
    board->magic = PP_BOARD_MAGIC;
    return 0;
}

static void fini(void *state)
{
    alperf_t *alperf = state;
    unlink(alperf->path);
    munmap(alperf->board, sizeof(pp_board_t));
    close(alperf->fd);
    free(alperf);
}

static void *worker_begin(void *state, int number)
{
    pp_nesting_t *nesting = malloc(sizeof *nesting);
    if (nesting && pp_nesting_init(nesting, 1))
        return nesting;
    ((alperf_t *)state)->api->warn("alperf: no memory to time the tasks of worker %d", number);
    free(nesting);
    return NULL;
}

static void worker_end(void *state, void *local)
{
    (void)state;
    if (local)
        pp_nesting_free(local);
    free(local);
}

/* Rows go to the classes that run first. A row is wasted when two workers race for one class. */
static unsigned row_of(alperf_t *alperf, int key)
{
    if (key <= 0 || key > PARSEC_PROF_MAX_TYPES)
        return PP_BOARD_ROWS - 1;
    /* Relaxed: the number is all that it gives. */
    uint16_t known = atomic_load_explicit(&alperf->rows[key], memory_order_relaxed);
    if (known)
        return known - 1;
    uint32_t row = alperf->nb_rows++;
    if (row >= PP_BOARD_ROWS - 1)
        row = PP_BOARD_ROWS - 1;
    if (!atomic_compare_exchange_strong(&alperf->rows[key], &known, row + 1))
        return known - 1;
    if (row < PP_BOARD_ROWS - 1)
        name_row(&alperf->board->rows[row], PP_CLASS_NAME(alperf->api, key));
    return row;
}

static void add(_Atomic uint64_t *total, uint64_t amount)
{
    /* Relaxed: each total stands alone. */
    atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    alperf_t *alperf = state;
    pp_nesting_t *nesting = event->local;
    parsec_prof_span_t task = event->task->identity;
    pp_board_cell_t *cell =
        &alperf->board->cells[event->worker % PP_BOARD_SHARDS][row_of(alperf, task.type)];
    if (nesting)
        pp_nesting_advance(nesting, &(int64_t){(int64_t)alperf->api->now()});
    if (!pp_hook_closes(event->hook)) {
        add(&cell->opened, 1);
        if (nesting)
            pp_nesting_open(nesting, task, 0);
        return;
    }
    const pp_frame_t *frame = nesting ? pp_nesting_close(nesting, task) : NULL;
    if (frame)
        add(&cell->nanoseconds, frame->totals[0]);
    add(event->hook == PARSEC_PROF_HOOK_EXEC_END ? &cell->ended : &cell->suspended, 1);
}

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("alperf"),
    .help = "Publishes running totals per task class in shared memory, for parsec-prof top.",
    .hooks = PP_SPAN_HOOKS, PP_MODULE_CALLBACKS};
