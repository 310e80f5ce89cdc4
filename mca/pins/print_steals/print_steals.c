/* The print_steals module: counts whom each worker took its tasks from, and shows the matrix. */
#include "base/containers/array.h"
#include "mca/common/output.h"
#include "mca/common/support.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WORKERS = 4096, MAX_SHOWN = 16 };

/* The tasks that one worker ran: first its own, then those from each victim. */
typedef PP_ARRAY(uint64_t) row_t;

/* PINS ends one worker at a time, so the rows need no lock. */
typedef struct {
    const parsec_prof_module_api_t *api;
    pp_text_file_t *file;
    row_t rows[MAX_WORKERS];
    size_t nb_workers; /* one more than the highest number seen, of a thief or a victim */
    _Atomic uint64_t nb_missed;
} steals_t;

typedef struct {
    int number;
    row_t row;
} worker_t;

static bool add(row_t *row, size_t column, uint64_t count)
{
    if (!pp_array_extend(row, column + 1))
        return false;
    row->items[column] += count;
    return true;
}

static uint64_t cell(const steals_t *steals, size_t thief, size_t column)
{
    const row_t *row = &steals->rows[thief];
    return column < row->count ? row->items[column] : 0;
}

static int init(const parsec_prof_module_api_t *api, void **state)
{
    steals_t *steals = *state = calloc(1, sizeof *steals);
    if (!steals)
        return pp_module_no_memory(api, "print_steals");
    steals->api = api;
    int status = pp_text_file_open_param(api, "pins_print_steals_file", "csv", &steals->file);
    if (status < 0)
        free(steals);
    return status;
}

static void *worker_begin(void *state, int number)
{
    (void)state;
    worker_t *worker = number < MAX_WORKERS ? calloc(1, sizeof *worker) : NULL;
    if (worker)
        worker->number = number;
    return worker;
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    steals_t *steals = state;
    worker_t *worker = event->local;
    int victim = event->task->stolen_from;
    bool stolen = victim >= 0 && victim != event->worker;
    if (!worker || victim >= MAX_WORKERS || !add(&worker->row, stolen ? 1 + victim : 0, 1))
        steals->nb_missed++;
}

static void worker_end(void *state, void *local)
{
    steals_t *steals = state;
    worker_t *worker = local;
    if (!worker)
        return;
    row_t *row = &steals->rows[worker->number];
    for (size_t column = worker->row.count; column-- > 0;)
        if (!add(row, column, worker->row.items[column]))
            steals->nb_missed += worker->row.items[column];
    if ((size_t)worker->number >= steals->nb_workers)
        steals->nb_workers = worker->number + 1;
    if (row->count > steals->nb_workers + 1)
        steals->nb_workers = row->count - 1;
    free(worker->row.items);
    free(worker);
}

/* Only the cells that are not 0 are named, for a matrix that is too wide for a screen. */
static void list_row(const steals_t *steals, size_t thief, FILE *line)
{
    fprintf(line, "worker %zu: %" PRIu64 " own", thief, cell(steals, thief, 0));
    for (size_t victim = 0; victim < steals->nb_workers; victim++)
        if (cell(steals, thief, 1 + victim))
            fprintf(line, ", %" PRIu64 " from %zu", cell(steals, thief, 1 + victim), victim);
}

static void draw_row(const steals_t *steals, size_t thief, FILE *line)
{
    fprintf(line, "%5zu", thief);
    for (size_t column = 0; column <= steals->nb_workers; column++)
        fprintf(line, " %8" PRIu64, cell(steals, thief, column));
}

static void draw_heading(const steals_t *steals, size_t unused, FILE *line)
{
    (void)unused;
    fputs("thief      own", line);
    for (size_t victim = 0; victim < steals->nb_workers; victim++)
        fprintf(line, " %6s%2zu", "from ", victim);
}

static void show_line(const steals_t *steals, size_t thief,
                      void (*write)(const steals_t *, size_t, FILE *))
{
    char text[1024] = "";
    FILE *line = fmemopen(text, sizeof text - 1, "w");
    if (!line)
        return;
    write(steals, thief, line);
    bool cut = fclose(line) != 0 || strlen(text) >= sizeof text - 2;
    steals->api->warn("print_steals: rank %d: %s%s", steals->api->rank(), text,
                      cut ? "... (pins_print_steals_file gives all)" : "");
}

static void show(const steals_t *steals)
{
    bool fits = steals->nb_workers <= MAX_SHOWN;
    if (fits)
        show_line(steals, 0, draw_heading);
    for (size_t thief = 0; thief < steals->nb_workers; thief++)
        show_line(steals, thief, fits ? draw_row : list_row);
}

static void write_csv(const steals_t *steals)
{
    pp_text_file_print(steals->file, "thief,own");
    for (size_t victim = 0; victim < steals->nb_workers; victim++)
        pp_text_file_print(steals->file, ",%zu", victim);
    for (size_t thief = 0; thief < steals->nb_workers; thief++) {
        pp_text_file_print(steals->file, "\n%zu", thief);
        for (size_t column = 0; column <= steals->nb_workers; column++)
            pp_text_file_print(steals->file, ",%" PRIu64, cell(steals, thief, column));
    }
    pp_text_file_print(steals->file, "\n");
    pp_text_file_close(steals->file);
}

static void fini(void *state)
{
    steals_t *steals = state;
    if (steals->file)
        write_csv(steals);
    else
        show(steals);
    if (steals->nb_missed)
        steals->api->warn("print_steals: %" PRIu64 " tasks are not counted, for want of memory or "
                          "because a worker's number is %d or more",
                          (uint64_t)steals->nb_missed, MAX_WORKERS);
    for (size_t thief = 0; thief < steals->nb_workers; thief++)
        free(steals->rows[thief].items);
    free(steals);
}

static const parsec_prof_param_t params[] = {
    {"pins_print_steals_file", "",
     "Write the matrix to NAME-RANK.csv, and not to standard error. <app> is the program's name."},
    {0}};

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("print_steals"),
    .help = "Counts how many tasks each worker stole from each other, and prints that at the end.",
    .params = params, .hooks = PP_HOOK(EXEC_BEGIN) | PP_HOOK(RESUME), PP_MODULE_CALLBACKS};
