/* Counters hold at most an eighth of the limit on descriptors, and none of the last free half. */
#include "mca/pins/papi/source.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SHARE = 8, LEAST_RESERVE = 64, MOST_RESERVE = 4096, BATCH = 64 };

const char pp_descriptors_are_short[] =
    "the program may need the remaining file descriptors; raise `ulimit -n`";

static int nb_held;

static int soft_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    return limit.rlim_cur < INT_MAX - BATCH ? (int)limit.rlim_cur : INT_MAX - BATCH;
}

/* Returns the number of the n-th free descriptor, or -1 if there are fewer. Unlike a listing of
 * /proc/self/fd, poll() needs no descriptor itself. */
static int find_free(int n)
{
    int limit = soft_limit();
    for (int first = 0; first < limit; first += BATCH) {
        struct pollfd batch[BATCH];
        int count = limit - first < BATCH ? limit - first : BATCH;
        for (int i = 0; i < count; i++)
            batch[i] = (struct pollfd){.fd = first + i};
        poll(batch, (nfds_t)count, 0);
        for (int i = 0; i < count; i++)
            if (batch[i].revents & POLLNVAL && --n == 0)
                return first + i;
    }
    return -1;
}

int pp_descriptor_next(void)
{
    return find_free(1);
}

bool pp_descriptors_take(int count)
{
    int limit = soft_limit(), reserve = MIN(MAX(limit / 2, LEAST_RESERVE), MOST_RESERVE);
    if (nb_held + count > limit / SHARE || find_free(reserve + count) < 0)
        return false;
    nb_held += count;
    return true;
}

void pp_descriptors_give_back(int count)
{
    nb_held -= count;
}

/* A limit that another thread has set meanwhile is the one to keep. */
static void restore_limit(const struct rlimit *before, const struct rlimit *raised)
{
    struct rlimit found;
    if (prlimit(0, RLIMIT_NOFILE, before, &found) == 0 &&
        (found.rlim_cur != raised->rlim_cur || found.rlim_max != raised->rlim_max))
        setrlimit(RLIMIT_NOFILE, &found);
}

int pp_descriptor_move_above_limit(int fd)
{
    int moved = -1;
    struct rlimit before;
    if (getrlimit(RLIMIT_NOFILE, &before) == 0 && before.rlim_cur < before.rlim_max) {
        const struct rlimit raised = {before.rlim_max, before.rlim_max};
        if (prlimit(0, RLIMIT_NOFILE, &raised, &before) == 0) {
            moved = fcntl(fd, F_DUPFD_CLOEXEC, (int)before.rlim_cur);
            restore_limit(&before, &raised);
        }
    }
    close(fd);
    return moved;
}

uint64_t pp_descriptor_counter_id(int fd)
{
    uint64_t id = 0;
    return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}
