/* parsec-prof top: shows the task totals of running programs, again and again. */
#include "base/containers/names.h"
#include "base/text/parse.h"
#include "base/text/safe_text.h"
#include "mca/pins/alperf/board.h"
#include "tools/cli/console.h"
#include "tools/cli/words.h"
#include "tools/parsec-prof/commands.h"

#include <dirent.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <parsec_prof/stream.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    const char *name;
    uint64_t done, running, nanoseconds;
    uint64_t done_before, nanoseconds_before; /* as they were in the last table */
} class_total_t;

typedef struct {
    const pp_board_t *board;
    int fd; /* -1 once the process has ended; its totals stay */
} watched_t;

/* The totals that alperf publishes on this machine, summed by class over the watched processes. */
typedef struct {
    PP_ARRAY(uint64_t) pids;         /* the only ones to watch; empty for all */
    PP_ARRAY(watched_t) processes;   /* in the order found */
    PP_ARRAY(class_total_t) classes; /* a class keeps its place */
    size_t nb_running;               /* of the processes */
    pp_names_t class_names, files;
} totals_t;

/* A process holds a lock on its file for as long as it runs. */
static bool is_held(int fd)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

/* NULL unless the file is a whole board of this layout. */
static pp_board_t *map_board(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size != sizeof(pp_board_t) || (status.st_uid != geteuid() && geteuid() != 0))
        return NULL;
    pp_board_t *board = mmap(NULL, sizeof *board, PROT_READ, MAP_SHARED, fd, 0);
    if (board == MAP_FAILED)
        return NULL;
    if (board->magic == PP_BOARD_MAGIC)
        return board;
    munmap(board, sizeof *board);
    return NULL;
}

static bool is_wanted(const totals_t *totals, const pp_board_t *board)
{
    for (size_t i = 0; i < totals->pids.count; i++)
        if (totals->pids.items[i] == (uint64_t)board->pid)
            return true;
    return totals->pids.count == 0;
}

/* False without memory. */
static bool consider(totals_t *totals, int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return true;
    pp_board_t *board = map_board(fd);
    bool wanted = board && is_wanted(totals, board), held = wanted && is_held(fd);
    if (held && pp_names_keep(&totals->files, name) &&
        pp_array_add(&totals->processes, (watched_t){board, fd}))
        return true;
    if (wanted && !held)
        unlinkat(folder, name, 0);
    if (board)
        munmap(board, sizeof *board);
    close(fd);
    return !held;
}

static bool find_processes(totals_t *totals)
{
    DIR *folder = opendir(PP_BOARD_FOLDER);
    if (!folder)
        return true;
    bool whole = true;
    for (const struct dirent *entry; whole && (entry = readdir(folder));)
        if (strncmp(entry->d_name, PP_BOARD_PREFIX, strlen(PP_BOARD_PREFIX)) == 0 &&
            pp_names_find(&totals->files, entry->d_name, strlen(entry->d_name)) < 0)
            whole = consider(totals, dirfd(folder), entry->d_name);
    closedir(folder);
    return whole;
}

static bool add_row(totals_t *totals, const watched_t *process, size_t row)
{
    uint64_t opened = 0, closed = 0, done = 0, nanoseconds = 0;
    for (size_t shard = 0; shard < PP_BOARD_SHARDS; shard++) {
        const pp_board_cell_t *cell = &process->board->cells[shard][row];
        uint64_t ended = cell->ended;
        opened += cell->opened;
        closed += ended + cell->suspended;
        done += ended;
        nanoseconds += cell->nanoseconds;
    }
    if (opened == 0 && closed == 0)
        return true;
    const char *name = process->board->rows[row].name;
    int64_t place = pp_names_add(&totals->class_names, name, strnlen(name, PP_BOARD_NAME_SIZE));
    if (place < 0 || !pp_array_extend(&totals->classes, (size_t)place + 1))
        return false;
    class_total_t *total = &totals->classes.items[place];
    total->name = totals->class_names.list.items[place].text;
    total->done += done;
    total->running += process->fd >= 0 && opened > closed ? opened - closed : 0;
    total->nanoseconds += nanoseconds;
    return true;
}

/* Looks for new processes, and sums anew. False without memory. */
static bool totals_update(totals_t *totals)
{
    bool whole = find_processes(totals);
    for (size_t i = 0; i < totals->classes.count; i++) {
        class_total_t *total = &totals->classes.items[i];
        *total = (class_total_t){total->name, .done_before = total->done,
                                 .nanoseconds_before = total->nanoseconds};
    }
    totals->nb_running = 0;
    for (size_t i = 0; i < totals->processes.count; i++) {
        watched_t *process = &totals->processes.items[i];
        if (process->fd >= 0 && !is_held(process->fd)) {
            close(process->fd);
            process->fd = -1;
        }
        totals->nb_running += process->fd >= 0;
        for (size_t row = 0; whole && row < PP_BOARD_ROWS; row++)
            if (process->board->rows[row].named)
                whole = add_row(totals, process, row);
    }
    return whole;
}

static void totals_free(totals_t *totals)
{
    for (size_t i = 0; i < totals->processes.count; i++) {
        munmap((void *)totals->processes.items[i].board, sizeof(pp_board_t));
        if (totals->processes.items[i].fd >= 0)
            close(totals->processes.items[i].fd);
    }
    pp_array_free(&totals->pids);
    pp_array_free(&totals->processes);
    pp_array_free(&totals->classes);
    pp_names_free(&totals->class_names);
    pp_names_free(&totals->files);
}

static const char command[] = "parsec-prof top";

typedef struct {
    totals_t totals;
    uint64_t time_before;
    int64_t interval;
    unsigned count;
} top_t;

static int by_time(const void *first, const void *second)
{
    const class_total_t *a = first, *b = second;
    int order = PP_COMPARE(b->nanoseconds, a->nanoseconds);
    return order ? order : strcmp(a->name, b->name);
}

static void print_line(const class_total_t *now, double interval)
{
    printf("%11" PRIu64 " %7" PRIu64, now->done, now->running);
    printf(" %10s %10s", TIME(now->nanoseconds),
           TIME(now->done ? now->nanoseconds / now->done : 0));
    printf(" %10.1f %6.2f  %s\n", (double)(now->done - now->done_before) * 1e9 / interval,
           (double)(now->nanoseconds - now->nanoseconds_before) / interval, PP_SAFE(now->name));
}

static uint64_t first_start(const totals_t *totals)
{
    uint64_t start = UINT64_MAX;
    for (size_t i = 0; i < totals->processes.count; i++)
        if (totals->processes.items[i].board->started < start)
            start = totals->processes.items[i].board->started;
    return start;
}

static void print_heading(const totals_t *totals, uint64_t now)
{
    const pp_board_t *first = totals->processes.items[0].board;
    char program[sizeof first->program + 1] = "";
    memcpy(program, first->program, sizeof first->program);
    printf("%s (pid %d, rank %d)", PP_SAFE(program), first->pid, first->rank);
    if (totals->processes.count > 1)
        printf(" and %zu more", totals->processes.count - 1);
    printf(": %.1f s, %zu of %zu processes running\n", (double)(now - first_start(totals)) / 1e9,
           totals->nb_running, totals->processes.count);
    printf("%11s %7s %10s %10s %10s %6s  %s\n", "DONE", "RUNNING", "TIME", "MEAN", "TASKS/S",
           "BUSY", "CLASS");
}

/* Clears a terminal, and returns how many classes fit. */
static size_t begin_table(const top_t *top)
{
    struct winsize window;
    if (top->count == 1 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0) {
        if (top->time_before)
            putchar('\n');
        return SIZE_MAX;
    }
    fputs("\033[H\033[J", stdout);
    return window.ws_row > 4 ? window.ws_row - 4u : SIZE_MAX;
}

/* False without memory. */
static bool print_table(top_t *top)
{
    const totals_t *totals = &top->totals;
    size_t count = totals->classes.count;
    PP_ARRAY(class_total_t) lines = {0};
    if (!pp_array_append(&lines, totals->classes.items, count))
        return false;
    pp_array_sort(&lines, by_time);
    uint64_t now = parsec_prof_now();
    uint64_t interval = now - (top->time_before ? top->time_before : first_start(totals));
    size_t room = begin_table(top);
    print_heading(totals, now);
    for (size_t i = 0; i < count && i < room; i++)
        print_line(&lines.items[i], (double)interval);
    if (count > room)
        printf("and %zu more classes\n", count - room);
    top->time_before = now;
    pp_array_free(&lines);
    return true;
}

static int failure(const char *text)
{
    pp_complain("%s", text);
    return PP_EXIT_FAILED;
}

/* A program that was started just before us has not published anything yet. */
static void wait_for_a_program(totals_t *totals)
{
    for (int tries = 40; tries && find_processes(totals) && !totals->processes.count; tries--)
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

static int watch(top_t *top)
{
    wait_for_a_program(&top->totals);
    for (uint64_t shown = 1;; shown++) {
        if (!totals_update(&top->totals))
            return pp_out_of_memory();
        if (top->totals.processes.count == 0)
            return failure("no such program is running here; start one with --mca pins alperf");
        if (!print_table(top))
            return pp_out_of_memory();
        if (fflush(stdout) != 0)
            return failure("cannot write to standard output");
        if (shown == top->count || top->totals.nb_running == 0)
            return PP_EXIT_DONE;
        nanosleep(&(struct timespec){top->interval / 1000000000, top->interval % 1000000000}, NULL);
    }
}

static int read_flags_and_watch(top_t *top, int argc, char **argv)
{
    static const struct option flags[] = {
        {"interval", 1, NULL, 'd'}, {"count", 1, NULL, 'n'}, PP_COMMON_FLAGS, {0}};
    for (int flag; (flag = getopt_long(argc, argv, "d:n:h", flags, NULL)) != -1;) {
        if (flag == 'd' && (!pp_parse_time(optarg, &top->interval) || top->interval <= 0))
            return pp_usage_error(command, "--interval takes a time such as 500ms, not '%s'",
                                  optarg);
        if (flag == 'n' &&
            pp_flag_number(command, "--count", optarg, 1, INT32_MAX, &top->count) != PP_GO_ON)
            return PP_EXIT_USAGE;
        if (flag != 'd' && flag != 'n')
            return pp_common_flag(command, flag);
    }
    for (uint64_t pid; optind < argc; optind++) {
        if (!pp_parse_count(argv[optind], INT32_MAX, &pid))
            return pp_usage_error(command, "'%s' is no process id", argv[optind]);
        if (!pp_array_add(&top->totals.pids, pid))
            return pp_out_of_memory();
    }
    return watch(top);
}

int command_top(int argc, char **argv)
{
    top_t top = {.interval = 1000000000};
    int status = read_flags_and_watch(&top, argc, argv);
    totals_free(&top.totals);
    return status;
}
