/* lock.h on the locks of open file descriptions, which end with their process however it ends. */
#include "parsec_prof/folder/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_NAP_MS = 16, ABANDONED_AFTER_S = 60 };

static bool set_lock(const pp_name_lock_t *lock, short type)
{
    return fcntl(lock->fd, F_OFD_SETLK, &(struct flock){.l_type = type}) == 0;
}

/* The last holder may have removed the file since we opened it. */
static bool is_current(const pp_name_lock_t *lock)
{
    struct stat opened, named;
    return fstat(lock->fd, &opened) == 0 && stat(lock->path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* Such a lock outlasts a holder that is killed, so an old one is broken. Sharers only wait for it.
 */
static bool try_without_locks(pp_name_lock_t *lock, bool is_exclusive)
{
    unlink(lock->path);
    memcpy(lock->path + strlen(lock->path), "ed", sizeof "ed");
    lock->has_folder = is_exclusive && mkdir(lock->path, 0777) == 0;
    if (lock->has_folder || (is_exclusive && errno != EEXIST))
        return true;
    struct stat status;
    if (stat(lock->path, &status) != 0)
        return !is_exclusive;
    if (time(NULL) - status.st_mtime > ABANDONED_AFTER_S)
        rmdir(lock->path);
    return false;
}

static bool try_lock(pp_name_lock_t *lock, const char *base, bool is_exclusive)
{
    const char *name = basename(base);
    snprintf(lock->path, sizeof lock->path, "%.*s.%s.lock", (int)(name - base), base, name);
    lock->fd = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    if (lock->fd < 0)
        return true;
    bool is_set = set_lock(lock, is_exclusive ? F_WRLCK : F_RDLCK);
    bool has_locks = is_set || errno == EAGAIN || errno == EACCES;
    lock->is_open = is_set && is_current(lock);
    if (!lock->is_open)
        close(lock->fd);
    return has_locks ? lock->is_open : try_without_locks(lock, is_exclusive);
}

bool pp_name_lock(pp_name_lock_t *lock, const char *base, bool is_exclusive, unsigned milliseconds)
{
    lock->is_open = lock->has_folder = false;
    for (unsigned waited = 0; !try_lock(lock, base, is_exclusive);) {
        if (waited >= milliseconds)
            return false;
        unsigned nap = waited < MAX_NAP_MS ? 1 : 1 + (waited + getpid()) % MAX_NAP_MS;
        nanosleep(&(struct timespec){0, nap * 1000000L}, NULL);
        waited += nap;
    }
    return true;
}

void pp_name_unlock(pp_name_lock_t *lock)
{
    if (lock->has_folder)
        rmdir(lock->path);
    if (lock->is_open) {
        /* Of several sharers that leave at once, one then gets the exclusive lock. */
        set_lock(lock, F_UNLCK);
        if (set_lock(lock, F_WRLCK) && is_current(lock))
            unlink(lock->path);
        set_lock(lock, F_UNLCK); /* a child may have inherited the descriptor */
        close(lock->fd);
    }
    lock->is_open = lock->has_folder = false;
}
