/* Finds alperf's boards, and adds them up. */
#include "tools/parsec-prof/top/totals.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool is_wanted(const pp_totals_t *totals, const pp_board_t *board)
{
    for (size_t i = 0; i < totals->pids.count; i++)
        if (totals->pids.items[i] == (uint64_t)board->pid)
            return true;
    return totals->pids.count == 0;
}

/* False without memory. */
static bool consider(pp_totals_t *totals, int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return true;
    pp_board_t *board = map_board(fd);
    bool wanted = board && is_wanted(totals, board), held = wanted && is_held(fd);
    if (held && pp_names_keep(&totals->files, name) &&
        pp_array_add(&totals->processes, (pp_watched_t){board, fd}))
        return true;
    if (wanted && !held)
        unlinkat(folder, name, 0);
    if (board)
        munmap(board, sizeof *board);
    close(fd);
    return !held;
}

static bool find_processes(pp_totals_t *totals)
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

static bool add_row(pp_totals_t *totals, const pp_watched_t *process, size_t row)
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
    pp_class_total_t *total = &totals->classes.items[place];
    total->name = totals->class_names.list.items[place].text;
    total->done += done;
    total->running += process->fd >= 0 && opened > closed ? opened - closed : 0;
    total->nanoseconds += nanoseconds;
    return true;
}

bool pp_totals_update(pp_totals_t *totals)
{
    bool whole = find_processes(totals);
    for (size_t i = 0; i < totals->classes.count; i++)
        totals->classes.items[i] = (pp_class_total_t){.name = totals->classes.items[i].name};
    totals->nb_running = 0;
    for (size_t i = 0; i < totals->processes.count; i++) {
        pp_watched_t *process = &totals->processes.items[i];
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

void pp_totals_free(pp_totals_t *totals)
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
