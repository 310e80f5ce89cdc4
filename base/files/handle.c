/* File operations on a thread whose descriptors the host cannot touch. */
#include "base/files/handle.h"

#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "base/threads/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum { ANCHOR_SIZE = 1, MAX_TRIES = 20 };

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

static int close_descriptor(const pp_handle_t *handle, int *fd)
{
    int error = check(handle, *fd) != EBADF && close(*fd) != 0 ? errno : 0;
    *fd = -1;
    return error;
}

int pp_handle_close(pp_handle_t *handle)
{
    if (!handle->is_open)
        return 0;
    int error = pp_handle_stop_thread(handle);
    handle->is_open = false;
    if (handle->anchor)
        munmap(handle->anchor, ANCHOR_SIZE);
    return error ? error : close_descriptor(handle, &handle->fd);
}

void pp_handle_disown(pp_handle_t *handle)
{
    handle->anchor = NULL; /* neither was inherited */
    handle->has_thread = false;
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
    for (int searches = 0; searches < MAX_TRIES && pp_handle_locate(handle); searches++) {
        *fd = open_above_standard(handle->path.text, 0, 0);
        if (*fd < 0 && errno != ENOENT)
            return errno;
        if (check(handle, *fd) == 0)
            return 0;
        if (*fd >= 0)
            close(*fd);
        *fd = -1;
    }
    return ENOENT;
}

typedef struct pp_handle_use use_t;

/* One operation on a file. Each uses those of the arguments that it needs. */
struct pp_handle_use {
    pp_handle_t *handle;
    int (*operate)(int fd, use_t *use);
    bool needs_name; /* it is of no use on a file that has been deleted */
    uint64_t offset, size;
    struct iovec *parts;
    int count;
    void *memory;
    void (*function)(void *); /* in place of an operation; it gets `memory` */
};

/* A descriptor is only lost between the check and the operation if it is in the host's table. */
static int operate(use_t *use, int *fd)
{
    int error = EBADF;
    for (int tries = 0; tries < MAX_TRIES && error == EBADF; tries++) {
        if ((error = check(use->handle, *fd)) == EBADF) {
            *fd = -1;
            error = open_again(use->handle, fd);
        } else if (error == ENOENT && !use->needs_name) {
            error = 0;
        }
        if (!error)
            error = use->operate(*fd, use);
    }
    return error;
}

/* ThreadSanitizer knows of one table only, and would see races wherever two use the same number. */
extern void thread_sanitizer(void) __asm__("__tsan_init") __attribute__((weak));

/* Gives the calling thread a table with no descriptor but `kept`. False if that is not allowed. */
static bool leave_hosts_descriptors(int kept)
{
    if (thread_sanitizer)
        return false;
    enum { CLOSE_RANGE = 436, UNSHARE = 2 }; /* older headers lack these names */
    if (syscall(CLOSE_RANGE, kept + 1, ~0U, UNSHARE) == 0)
        return kept <= 0 || syscall(CLOSE_RANGE, 0, kept - 1, 0) == 0;
    if (unshare(CLONE_FILES) != 0)
        return false;
    close(STDIN_FILENO); /* the listing needs a number */
    DIR *listing = opendir("/proc/thread-self/fd");
    int last = listing ? 0 : getdtablesize();
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        last = (int)strtol(entry->d_name, NULL, 10); /* they come in order */
    if (listing)
        closedir(listing);
    for (; last > 0; last--)
        if (last != kept)
            close(last);
    return true;
}

enum { CALLERS_TURN, THREADS_TURN };

static void give_turn(pp_handle_t *handle, uint32_t turn)
{
    pp_store_release(&handle->turn, turn); /* publishes the request, or its result */
    pp_wake(&handle->turn);
}

static void await_turn(pp_handle_t *handle, uint32_t turn)
{
    while (pp_load_acquire(&handle->turn) != turn)
        pp_wait(&handle->turn, !turn, 3600 * PP_SECOND);
}

static void *serve(void *argument)
{
    pp_handle_t *handle = argument;
    /* The fork() of `parsec-prof run` recognises our threads by their names. */
    pthread_setname_np(pthread_self(), "parsec_prof-fd");
    int fd = handle->fd;
    handle->is_apart = leave_hosts_descriptors(fd);
    if (handle->is_apart && fd >= 0 && check(handle, fd) == EBADF)
        close(fd); /* it is a copy of one of the host's */
    for (;;) {
        give_turn(handle, CALLERS_TURN);
        await_turn(handle, THREADS_TURN);
        if (!handle->use)
            break;
        if (handle->use->function)
            handle->use->function(handle->use->memory);
        else
            handle->error = operate(handle->use, handle->is_apart ? &fd : &handle->fd);
        pp_store_relaxed(&handle->cpu_time, pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
    }
    handle->error = handle->is_apart ? close_descriptor(handle, &fd) : 0;
    return NULL;
}

void pp_handle_start_thread(pp_handle_t *handle)
{
    if (!handle->is_open || handle->has_thread)
        return;
    handle->turn = THREADS_TURN;
    handle->cpu = -1;
    if (!(handle->has_thread = pp_spawn(&handle->thread, serve, handle) == 0))
        return;
    await_turn(handle, CALLERS_TURN);
    if (handle->is_apart)
        close_descriptor(handle, &handle->fd);
}

int pp_handle_stop_thread(pp_handle_t *handle)
{
    if (!handle->has_thread)
        return 0;
    handle->use = NULL;
    give_turn(handle, THREADS_TURN);
    pthread_join(handle->thread, NULL);
    handle->has_thread = false;
    return handle->error;
}

/* The thread takes the CPU that its caller leaves, and so none from the host's workers. */
static int ask_thread(pp_handle_t *handle, use_t *use)
{
    int cpu = sched_getcpu();
    if (cpu >= 0 && cpu != handle->cpu) {
        cpu_set_t cpus = {0};
        CPU_SET(cpu, &cpus);
        handle->cpu = cpu;
        pthread_setaffinity_np(handle->thread, sizeof cpus, &cpus);
    }
    handle->use = use;
    give_turn(handle, THREADS_TURN);
    await_turn(handle, CALLERS_TURN);
    return handle->error;
}

void pp_handle_call_on_thread(pp_handle_t *handle, void (*function)(void *), void *argument)
{
    ask_thread(handle, &(use_t){handle, .memory = argument, .function = function});
}

static int use_file(use_t *use)
{
    pp_handle_t *handle = use->handle;
    if (!handle->is_open)
        return EBADF;
    sigset_t before;
    pp_block_signals(&before);
    int error = handle->has_thread ? ask_thread(handle, use) : operate(use, &handle->fd);
    pp_restore_signals(&before, handle->has_thread ? 0 : error);
    return error;
}

static int write_parts(int fd, use_t *use)
{
    while (use->count > 0) {
        ssize_t written = pwritev(fd, use->parts, use->count, (off_t)use->offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? errno : EIO;
        use->offset += written;
        for (; use->count > 0 && (size_t)written >= use->parts->iov_len; use->count--)
            written -= (ssize_t)use->parts++->iov_len;
        if (use->count > 0)
            *use->parts = (struct iovec){(char *)use->parts->iov_base + written,
                                         use->parts->iov_len - written};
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
