/* File operations that check first that the descriptor is still ours. */
#include "parsec_prof/util/handle.h"

#include "parsec_prof/util/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool is_file(const pp_handle_t *handle, const struct stat *status)
{
    return status->st_dev == handle->device && status->st_ino == handle->inode;
}

static int check(const pp_handle_t *handle)
{
    struct stat status;
    if (fstat(handle->fd, &status) != 0)
        return errno;
    return is_file(handle, &status) ? 0 : EBADF;
}

int pp_handle_open(pp_handle_t *handle, const char *path, int flags, mode_t mode,
                   struct stat *status)
{
    handle->fd = -1;
    int fd = open(path, flags | O_RDWR | O_CLOEXEC | O_NOCTTY, mode);
    if (fd < 0)
        return errno;
    /* In a host that has closed its standard output, printf() would otherwise write to us. */
    int safe = fd > STDERR_FILENO ? fd : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat found = {0};
    int error = safe < 0 || fstat(safe, &found) != 0 ? errno : 0;
    if (safe != fd)
        close(fd);
    if (error && safe >= 0)
        close(safe);
    if (!error)
        *handle = (pp_handle_t){safe, found.st_dev, found.st_ino};
    if (status)
        *status = found;
    return error;
}

int pp_handle_close(pp_handle_t *handle)
{
    int error = 0;
    if (handle->fd >= 0 && check(handle) != EBADF && close(handle->fd) != 0)
        error = errno;
    handle->fd = -1;
    return error;
}

bool pp_handle_lock(const pp_handle_t *handle)
{
    struct flock whole = {.l_type = F_WRLCK};
    return fcntl(handle->fd, F_OFD_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool pp_handle_is_at(const pp_handle_t *handle, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && is_file(handle, &status);
}

static int write_parts(int fd, struct iovec *parts, int count, uint64_t offset)
{
    while (count > 0) {
        ssize_t written = pwritev(fd, parts, count, (off_t)offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? errno : EIO;
        offset += written;
        for (; count > 0 && (size_t)written >= parts->iov_len; count--)
            written -= (ssize_t)parts++->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - written};
    }
    return 0;
}

int pp_handle_write(const pp_handle_t *handle, struct iovec *parts, int count, uint64_t offset)
{
    int error = check(handle);
    if (error)
        return error;
    sigset_t before;
    pp_shield(&before);
    error = write_parts(handle->fd, parts, count, offset);
    pp_unshield(&before, error);
    return error;
}

int pp_handle_allocate(const pp_handle_t *handle, uint64_t offset, uint64_t size)
{
    int error = check(handle);
    if (error)
        return error;
    sigset_t before;
    pp_shield(&before);
    error = posix_fallocate(handle->fd, (off_t)offset, (off_t)size);
    pp_unshield(&before, error);
    return error;
}

int pp_handle_shorten(const pp_handle_t *handle, uint64_t size)
{
    int error = check(handle);
    if (!error && ftruncate(handle->fd, (off_t)size) != 0)
        error = errno;
    return error;
}

void pp_read_line(const char *path, char *line, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, line, size - 1);
    line[length < 0 ? 0 : length] = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
}
