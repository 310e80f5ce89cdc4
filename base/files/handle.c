/* File operations that check first that the descriptor is still ours. */
#include "base/files/handle.h"

#include "base/threads/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
    FEW_DESCRIPTORS = 256, /* under such a limit, the host can miss ours at any moment */
    LAST_DESCRIPTORS = 64,
    ANCHOR_SIZE = 1,
    MAX_SEARCHES = 20
};

typedef struct {
    dev_t device;
    ino_t inode;
    bool is_deleted;
} identity_t;

/* On NFS, fstat() would first send the server all that we have written. */
static int identify(int fd, identity_t *identity)
{
    struct statx cached;
    struct stat status;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_NLINK, &cached) == 0)
        *identity =
            (identity_t){makedev(cached.stx_dev_major, cached.stx_dev_minor), cached.stx_ino,
                         cached.stx_mask & STATX_NLINK && cached.stx_nlink == 0};
    else if (errno != EBADF && fstat(fd, &status) == 0) /* some sandboxes refuse statx() */
        *identity = (identity_t){status.st_dev, status.st_ino, status.st_nlink == 0};
    else
        return errno;
    return 0;
}

/* EBADF if `fd` is not this file's, and ENOENT if it is but the file has been deleted. */
static int check(const pp_handle_t *handle, int fd)
{
    identity_t found = {0};
    int error = fd < 0 ? EBADF : identify(fd, &found);
    if (error)
        return error;
    if (found.device != handle->device || found.inode != handle->inode)
        return EBADF;
    return found.is_deleted ? ENOENT : 0;
}

/* In a host that has closed its standard output, printf() would otherwise write to us. */
static int open_above_standard(const char *path, int flags, mode_t mode)
{
    int fd = open(path, flags | O_RDWR | O_CLOEXEC | O_NOCTTY, mode);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int safe = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), error = errno;
    close(fd);
    errno = error;
    return safe;
}

int pp_handle_open(pp_handle_t *handle, const char *path, int flags, mode_t mode,
                   struct stat *status)
{
    *handle = (pp_handle_t){.fd = open_above_standard(path, flags, mode)};
    struct stat found = {0};
    int error = handle->fd < 0 || fstat(handle->fd, &found) != 0 ? errno : 0;
    if (error && handle->fd >= 0)
        close(handle->fd);
    handle->is_open = !error;
    handle->device = found.st_dev;
    handle->inode = found.st_ino;
    snprintf(handle->path.text, sizeof handle->path.text, "%s", path);
    if (status)
        *status = found;
    return error;
}

static int close_descriptor(pp_handle_t *handle)
{
    int error = check(handle, handle->fd) != EBADF && close(handle->fd) != 0 ? errno : 0;
    handle->fd = -1;
    return error;
}

int pp_handle_close(pp_handle_t *handle)
{
    if (!handle->is_open)
        return 0;
    handle->is_open = false;
    if (handle->anchor)
        munmap(handle->anchor, ANCHOR_SIZE);
    return close_descriptor(handle);
}

void pp_handle_disown(pp_handle_t *handle)
{
    handle->anchor = NULL; /* it was not inherited */
    pp_handle_close(handle);
}

bool pp_handle_lock(pp_handle_t *handle)
{
    struct flock whole = {.l_type = F_WRLCK};
    if (fcntl(handle->fd, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES))
        return false;
    void *anchor = mmap(NULL, ANCHOR_SIZE, PROT_READ, MAP_PRIVATE, handle->fd, 0);
    if (anchor != MAP_FAILED) {
        madvise(anchor, ANCHOR_SIZE, MADV_DONTFORK);
        handle->anchor = anchor;
    }
    return true;
}

bool pp_descriptors_are_scarce(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur > INT_MAX)
        return false;
    /* The kernel gives out the lowest free number. */
    return limit.rlim_cur <= FEW_DESCRIPTORS ||
           fcntl((int)limit.rlim_cur - LAST_DESCRIPTORS, F_GETFD) >= 0;
}

void pp_handle_give_way(pp_handle_t *handle)
{
    if (handle->is_open && handle->anchor)
        close_descriptor(handle);
}

bool pp_handle_is_at(const pp_handle_t *handle, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == handle->device &&
           status.st_ino == handle->inode;
}

bool pp_handle_locate(pp_handle_t *handle)
{
    pp_path_t path;
    if (pp_handle_is_at(handle, handle->path.text))
        return true;
    if (!handle->find || !handle->find(handle->context, handle, &path))
        return false;
    handle->path = path;
    return true;
}

/* The file can be renamed again between finding and opening it. */
static int open_again(pp_handle_t *handle, int *fd)
{
    for (int searches = 0; searches < MAX_SEARCHES && pp_handle_locate(handle); searches++) {
        *fd = open_above_standard(handle->path.text, 0, 0);
        if (*fd < 0 && errno != ENOENT)
            return errno;
        if (check(handle, *fd) == 0)
            return 0;
        if (*fd >= 0)
            close(*fd);
    }
    return ENOENT;
}

void pp_handle_reopen(pp_handle_t *handle)
{
    int fd;
    if (handle->is_open && check(handle, handle->fd) == EBADF)
        handle->fd = open_again(handle, &fd) == 0 ? fd : -1;
}

typedef struct use use_t;

/* One operation on a file. Each uses those of the arguments that it needs. */
struct use {
    pp_handle_t *handle;
    int (*operate)(int fd, use_t *use);
    bool needs_name; /* it is of no use on a file that has been deleted */
    uint64_t offset, size;
    struct iovec *parts;
    int count;
    void *memory;
    int error;
};

static int open_and_operate(use_t *use)
{
    int fd, error = open_again(use->handle, &fd);
    if (error)
        return error;
    error = use->operate(fd, use);
    return close(fd) != 0 && !error ? errno : error;
}

/* Gives the calling thread an empty table of descriptors, or a copy with room in it. If neither is
 * allowed, it goes on sharing the host's. */
static void leave_hosts_descriptors(void)
{
    enum { CLOSE_RANGE = 436, UNSHARE = 2 }; /* older headers lack these names */
    if (syscall(CLOSE_RANGE, 0, ~0U, UNSHARE) != 0 && unshare(CLONE_FILES) == 0)
        close(STDERR_FILENO + 1);
}

static void *operate_apart(void *argument)
{
    use_t *use = argument;
    leave_hosts_descriptors();
    use->error = open_and_operate(use);
    return NULL;
}

static int use_file(use_t *use)
{
    pp_handle_t *handle = use->handle;
    if (!handle->is_open)
        return EBADF;
    int error = check(handle, handle->fd);
    if (error != EBADF && error && (error != ENOENT || use->needs_name))
        return error;
    pthread_t thread;
    if (error == EBADF) {
        handle->fd = -1;
        if (pp_spawn(&thread, operate_apart, use) == 0) {
            pthread_join(thread, NULL);
            return use->error;
        }
    }
    sigset_t before;
    pp_block_signals(&before);
    error = handle->fd < 0 ? open_and_operate(use) : use->operate(handle->fd, use);
    pp_restore_signals(&before, error);
    return error;
}

static int write_parts(int fd, use_t *use)
{
    struct iovec *parts = use->parts;
    int count = use->count;
    uint64_t offset = use->offset;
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

int pp_handle_write(pp_handle_t *handle, struct iovec *parts, int count, uint64_t offset)
{
    return use_file(&(use_t){handle, write_parts, .needs_name = true, .offset = offset,
                             .parts = parts, .count = count});
}

static int synchronise(int fd, use_t *use)
{
    (void)use;
    /* EINVAL: there is nothing to be done for such a file, as for a link to /dev/null. */
    return fdatasync(fd) == 0 || errno == EINVAL || errno == ENOSYS ? 0 : errno;
}

int pp_handle_sync(pp_handle_t *handle)
{
    return use_file(&(use_t){handle, synchronise, .needs_name = true});
}

static int shorten(int fd, use_t *use)
{
    return ftruncate(fd, (off_t)use->size) == 0 ? 0 : errno;
}

int pp_handle_shorten(pp_handle_t *handle, uint64_t size)
{
    return use_file(&(use_t){handle, shorten, .size = size});
}

static int allocate_and_map(int fd, use_t *use)
{
    int error = posix_fallocate(fd, (off_t)use->offset, (off_t)use->size);
    if (error)
        return error;
    use->memory = mmap(NULL, use->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)use->offset);
    return use->memory == MAP_FAILED ? errno : 0;
}

int pp_handle_map(pp_handle_t *handle, uint64_t offset, size_t size, void **memory)
{
    use_t use = {handle, allocate_and_map, .offset = offset, .size = size, .memory = MAP_FAILED};
    int error = use_file(&use);
    if (use.memory == MAP_FAILED)
        return error;
    *memory = use.memory;
    return 0;
}

/* Only the kernel reads the mapping, so bytes that are gone give EFAULT and no signal. */
int pp_handle_copy(pp_handle_t *from, pp_handle_t *to, uint64_t size)
{
    if (size == 0)
        return 0;
    void *bytes = from->anchor ? mremap(from->anchor, ANCHOR_SIZE, size, MREMAP_MAYMOVE) : NULL;
    if (!bytes || bytes == MAP_FAILED)
        return bytes ? errno : ENODEV;
    int error = pp_handle_write(to, &(struct iovec){bytes, size}, 1, 0);
    mremap(bytes, size, ANCHOR_SIZE, 0);
    from->anchor = bytes;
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
