/* What the linker's --wrap calls instead of the C library. */
#include "tests/parsec_prof/recorder/inject.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

injection_t injection;

static bool fails(const char *name, int typical)
{
    if (!injection.first || (injection.only && strcmp(injection.only, name) != 0))
        return false;
    long call = __atomic_add_fetch(&injection.calls, 1, __ATOMIC_RELAXED);
    if (call < injection.first || call > __atomic_load_n(&injection.last, __ATOMIC_RELAXED))
        return false;
    __atomic_store_n(&injection.failed, name, __ATOMIC_RELAXED);
    errno = injection.error ? injection.error : typical;
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAPPER(type, name, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
#define FAILING(type, name, parameters, arguments, failure, typical)                               \
    WRAPPER(type, name, parameters)                                                                \
    {                                                                                              \
        return fails(#name, typical) ? failure : __real_##name arguments;                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
FAILING(void *, malloc, (size_t size), (size), NULL, ENOMEM)
FAILING(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL, ENOMEM)
FAILING(void *, calloc, (size_t count, size_t size), (count, size), NULL, ENOMEM)
FAILING(char *, strdup, (const char *text), (text), NULL, ENOMEM)
FAILING(char *, getcwd, (char *path, size_t size), (path, size), NULL, ENOENT)
FAILING(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode), -1, EMFILE)
FAILING(int, close, (int fd), (fd), -1, EIO)
FAILING(int, fcntl, (int fd, int command, void *argument), (fd, command, argument), -1, ENOLCK)
FAILING(int, fstat, (int fd, struct stat *status), (fd, status), -1, EIO)
FAILING(int, fdatasync, (int fd), (fd), -1, EIO)
FAILING(int, statx, (int fd, const char *path, int flags, unsigned mask, struct statx *status),
        (fd, path, flags, mask, status), -1, EPERM)
FAILING(int, ftruncate, (int fd, off_t size), (fd, size), -1, EIO)
FAILING(int, posix_fallocate, (int fd, off_t at, off_t size), (fd, at, size), errno, ENOSPC)
FAILING(int, renameat2, (int in, const char *from, int into, const char *to, unsigned flags),
        (in, from, into, to, flags), -1, EACCES)
FAILING(int, unlink, (const char *path), (path), -1, EACCES)
FAILING(int, madvise, (void *at, size_t size, int advice), (at, size, advice), -1, EINVAL)
FAILING(ssize_t, getrandom, (void *to, size_t size, unsigned flags), (to, size, flags), -1, ENOSYS)
FAILING(int, sched_setaffinity, (pid_t id, size_t size, const void *set), (id, size, set), -1, EPERM)
FAILING(int, pthread_key_create, (pthread_key_t *key, void (*end)(void *)), (key, end), errno, EAGAIN)
FAILING(int, pthread_create, (pthread_t *thread, const void *how, void *(*run)(void *), void *with),
        (thread, how, run, with), errno, EAGAIN)

WRAPPER(void *, mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset))
{
    bool counts = !injection.shared_only || flags & MAP_SHARED;
    return counts && fails("mmap", ENOMEM) ? MAP_FAILED
                                           : __real_mmap(at, size, access, flags, fd, offset);
}

/* Every write is short, and a failing one has written a part first. */
WRAPPER(ssize_t, pwritev, (int fd, const struct iovec *parts, int count, off_t offset))
{
    if (injection.write_delay)
        usleep(injection.write_delay);
    return fails("pwritev", EIO) ? -1 : __real_pwritev(fd, parts, count > 0, offset);
}

WRAPPER(int, statfs, (const char *path, struct statfs *status))
{
    int result = fails("statfs", EIO) ? -1 : __real_statfs(path, status);
    if (injection.file_system)
        status->f_type = injection.file_system;
    return result;
}

WRAPPER(int, clock_gettime, (clockid_t clock, struct timespec *time))
{
    int result = __real_clock_gettime(clock, time);
    int64_t *shift = clock == CLOCK_REALTIME ? &injection.wall_shift : &injection.monotonic_shift;
    time->tv_sec += __atomic_load_n(shift, __ATOMIC_RELAXED);
    return result;
}
/* clang-format on */
