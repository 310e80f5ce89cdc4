/* Under `auto`, a job's ranks share half of the room that was free at their start. But the program,
 * other jobs and ranks that we do not know of write there too. So the disk is looked at again as
 * the files grow, and they stop growing when the free room is down to that half, whoever took it.
 * Files that are small beside what is still free are not the cause, and go on. Nor is a rank
 * held to its share while the job has left most of that half. */
#include "parsec_prof/writer/output.h"

#include "base/text/parse.h"
#include "base/threads/clock.h"
#include "base/threads/thread.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/statvfs.h>

enum {
    /* Every run is kept, and each would halve what the last has left. So this much of a disk, or a
     * quarter of a small one, stays free in any case. */
    RESERVE = 64 << 20,
    SMALL_SHARE = 16, /* files are small if they take one part in so many of the free room */
    LOOKS = 32        /* at the disk, while the files grow to their limit */
};
#define LOOK_PERIOD (5 * PP_SECOND)

/* False also for a file system that does not give its size. */
static bool measure(const pp_room_t *room, uint64_t *free, uint64_t *total)
{
    struct statvfs disk;
    if (statvfs(room->folder.text, &disk) != 0 || disk.f_blocks == 0)
        return false;
    *free = (uint64_t)disk.f_bavail * disk.f_frsize;
    *total = (uint64_t)disk.f_blocks * disk.f_frsize;
    return true;
}

static void set_limit(pp_room_t *room, uint64_t free)
{
    uint64_t to_floor = free > room->floor ? room->used + (free - room->floor) / room->sharers : 0;
    uint64_t small = free / SMALL_SHARE / room->sharers;
    /* Beyond its share it goes in steps, which every rank could take at once. */
    uint64_t plenty = room->floor + room->free_at_start / 4;
    uint64_t beyond = free > plenty ? room->used + (free - plenty) / room->sharers : 0;
    uint64_t half = room->free_at_start / 2, share = MAX(half / room->sharers, MIN(half, beyond));
    room->limit = MIN(share, MAX(to_floor, small));
}

static void look_when_due(pp_room_t *room, uint64_t bytes, uint64_t spare)
{
    uint64_t now = room->is_auto ? pp_monotonic() : 0, free, total;
    bool has_grown = room->used + bytes + spare <= room->limit
                         ? room->used + bytes > room->used_then + room->limit / LOOKS
                         : room->used > room->used_then;
    if (!room->is_auto || (!has_grown && now - room->looked_at < LOOK_PERIOD))
        return;
    room->looked_at = now;
    room->used_then = room->used;
    if (measure(room, &free, &total))
        set_limit(room, free);
}

void pp_room_open(pp_room_t *room, uint64_t max_size, const char *path, uint64_t sharers)
{
    *room = (pp_room_t){.sharers = sharers, .lock = PTHREAD_MUTEX_INITIALIZER, .limit = max_size};
    if (max_size != PP_MAX_SIZE_AUTO)
        return;
    snprintf(room->folder.text, sizeof room->folder.text, "%.*s.", (int)(basename(path) - path),
             path);
    uint64_t total;
    room->limit = PP_MAX_SIZE_NONE;
    if (!(room->is_auto = measure(room, &room->free_at_start, &total)))
        return;
    room->floor = MAX(room->free_at_start / 2, MIN(RESERVE, total / 4));
    room->looked_at = pp_monotonic();
    set_limit(room, room->free_at_start);
}

uint64_t pp_room_sharers(const pp_config_t *config)
{
    if (!config->traced_ranks[0])
        return MAX(config->nb_ranks, 1);
    uint64_t count = 0;
    for (int rank = 0; rank < config->nb_ranks; rank++)
        count += pp_list_has(config->traced_ranks, rank) == 1;
    return MAX(count, 1);
}

uint64_t pp_room_limit(pp_room_t *room)
{
    pthread_mutex_lock(&room->lock);
    uint64_t limit = room->limit;
    pthread_mutex_unlock(&room->lock);
    return limit;
}

bool pp_room_take(pp_room_t *room, uint64_t bytes, uint64_t spare)
{
    pthread_mutex_lock(&room->lock);
    look_when_due(room, bytes, spare);
    bool fits = room->used + bytes + spare <= room->limit;
    room->used += fits ? bytes : 0;
    pthread_mutex_unlock(&room->lock);
    return fits;
}

void pp_room_add(pp_room_t *room, uint64_t bytes)
{
    pthread_mutex_lock(&room->lock);
    room->used += bytes;
    pthread_mutex_unlock(&room->lock);
}

void pp_room_give_back(pp_room_t *room, uint64_t bytes)
{
    pthread_mutex_lock(&room->lock);
    room->used -= bytes;
    pthread_mutex_unlock(&room->lock);
}

bool pp_room_has(pp_room_t *room, uint64_t bytes)
{
    return pp_room_take(room, 0, bytes);
}

bool pp_room_disk_has(const pp_room_t *room, uint64_t bytes)
{
    uint64_t free, total;
    return !room->is_auto || !measure(room, &free, &total) || free / 2 >= bytes;
}

int pp_room_error(const pp_room_t *room)
{
    return room->is_auto ? ENOSPC : EFBIG;
}
