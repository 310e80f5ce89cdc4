/* Places the .live file, and maps areas of it. */
#include "parsec_prof/writer/live.h"

#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define NODE_LOCAL "/dev/shm"

static size_t whole_pages(size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

/* With a descriptor of -1, plain memory. NULL with errno set on failure. */
static uint64_t *map(int fd, uint64_t offset, size_t bytes)
{
    uint64_t *area = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                          fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, (off_t)offset);
    if (area == MAP_FAILED)
        return NULL;
    madvise(area, bytes, MADV_DONTFORK);
    area[PP_AREA_BYTES] = bytes;
    return area;
}

static int map_next(pp_live_t *live, size_t bytes, uint64_t **area)
{
    int error = pp_handle_allocate(&live->file, live->size, bytes);
    if (!error && !(*area = map(live->file.fd, live->size, bytes)))
        error = errno;
    if (error)
        pp_handle_shorten(&live->file, live->size); /* the trace can use what room there is */
    else
        live->size += bytes;
    return error;
}

/* Only local file systems that overwrite in place. Over a network a mapping stalls its writers,
 * and with copy-on-write a full disk raises SIGBUS even in room that was set aside. */
static bool suits_mapping(const char *trace)
{
    struct statfs status;
    return statfs(trace, &status) != 0 || status.f_type == EXT4_SUPER_MAGIC ||
           status.f_type == XFS_SUPER_MAGIC || status.f_type == TMPFS_MAGIC ||
           status.f_type == OVERLAYFS_SUPER_MAGIC || status.f_type == F2FS_SUPER_MAGIC;
}

static int create(pp_live_t *live, mode_t mode)
{
    int error = pp_handle_open(&live->file, live->path, O_CREAT | O_EXCL, mode, NULL);
    if (!error && (error = map_next(live, whole_pages(PP_HEADER_WORDS * 8), &live->header))) {
        unlink(live->path);
        pp_handle_close(&live->file);
    }
    if (!error)
        pp_handle_lock(&live->file); /* for readers, as the trace's file system may have no locks */
    return error;
}

static int create_beside(pp_live_t *live, const char *trace)
{
    snprintf(live->path, sizeof live->path, "%s" PP_LIVE_SUFFIX, trace);
    unlink(live->path); /* that of a trace which is gone */
    int error = create(live, 0666);
    live->is_beside = !error;
    return error;
}

static bool is_same_folder(const char *folder, const char *trace)
{
    char own[PATH_MAX];
    struct stat a, b;
    snprintf(own, sizeof own, "%.*s.", (int)(basename(trace) - trace), trace);
    return stat(folder, &a) == 0 && stat(own, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Other users and other runs share the folder. */
static int create_in(pp_live_t *live, const char *folder, const char *trace, uint64_t nonce)
{
    char *path = live->path;
    size_t used = pp_absolute_path(folder, path, PATH_MAX);
    const char *name = strrchr(trace, '/') ? strrchr(trace, '/') + 1 : trace;
    if (used < PATH_MAX)
        used += snprintf(path + used, PATH_MAX - used, "/%s", name);
    if (used + 32 > PATH_MAX)
        return ENAMETOOLONG;
    snprintf(path + used, PATH_MAX - used, PP_LIVE_SUFFIX);
    int error = create(live, 0600);
    if (error != EEXIST)
        return error;
    snprintf(path + used, PATH_MAX - used, ".%016" PRIx64 PP_LIVE_SUFFIX, nonce);
    return create(live, 0600);
}

/* Each cause is warned of once, so this warning must speak for the trace's own writes too. */
static const char *outlook(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EFBIG
               ? ", and events that do not fit in the trace will be dropped"
               : "";
}

static void place(pp_live_t *live, const pp_config_t *config, const char *trace, uint64_t nonce)
{
    const char *folder = config->live == PP_LIVE_FOLDER ? config->live_folder
                         : suits_mapping(trace)         ? NULL
                                                        : NODE_LOCAL;
    if (folder && is_same_folder(folder, trace))
        folder = NULL;
    int error = folder ? create_in(live, folder, trace, nonce) : create_beside(live, trace);
    if (!error)
        return;
    bool moved = create_in(live, NODE_LOCAL, trace, nonce) == 0;
    pp_fault(live->fault, error, "cannot make the .live file %s %s: %m; %s%s",
             folder ? "in" : "beside", folder ? folder : trace,
             moved ? "it goes to " NODE_LOCAL " instead (see profile_live_dir)"
                   : "the last events will be lost if this run is killed (see profile_live_dir)",
             outlook(error));
}

bool pp_live_open(pp_live_t *live, const pp_config_t *config, const char *trace, pp_fault_t *fault)
{
    uint64_t nonce = config->nonce;
    *live = (pp_live_t){.fault = fault, .file.fd = -1};
    if (config->live != PP_LIVE_NONE)
        place(live, config, trace, nonce);
    if (!live->header) {
        live->path[0] = '\0';
        live->header = pp_live_area(live, PP_HEADER_WORDS * 8);
    }
    if (!live->header)
        return false;
    live->header[PP_HEADER_VERSION] = PP_LIVE_VERSION;
    live->header[PP_HEADER_NONCE] = nonce;
    pp_release(&live->header[PP_AREA_KIND], PP_AREA_HEADER); /* a kill may come at any time */
    return true;
}

uint64_t *pp_live_area(pp_live_t *live, size_t bytes)
{
    bytes = whole_pages(bytes);
    uint64_t *area = NULL;
    int error = live->file.fd < 0 ? 0 : map_next(live, bytes, &area);
    if (!area)
        area = map(-1, 0, bytes);
    if (!area)
        pp_fault(live->fault, errno,
                 "cannot get %zu bytes for a buffer: %m; events that need it are dropped", bytes);
    else if (error)
        pp_fault(live->fault, error,
                 "cannot extend %s: %m; the last events may be lost if this run is killed%s",
                 live->path, outlook(error));
    return area;
}

void pp_live_prepare(uint64_t *words, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; /* older kernels refuse it, and older headers lack its name */
    size_t before = (uintptr_t)words % sysconf(_SC_PAGESIZE);
    madvise((char *)words - before, before + bytes, POPULATE_WRITE);
}

void pp_live_discard(uint64_t *area, size_t bytes)
{
    madvise(area, whole_pages(bytes), MADV_REMOVE);
}

void pp_live_unmap(uint64_t *area, size_t bytes)
{
    if (area)
        munmap(area, whole_pages(bytes));
}

void pp_live_stand_in(uint64_t *area, size_t bytes)
{
    /* The address is only a hint, so nothing that has been mapped there since is replaced. */
    void *memory = mmap(area, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != area && memory != MAP_FAILED)
        munmap(memory, bytes);
}

void pp_live_remove(pp_live_t *live, const pp_claim_t *claim)
{
    pp_path_t moved;
    if (live->file.fd >= 0 && pp_handle_is_at(&live->file, live->path))
        unlink(live->path);
    else if (live->is_beside && pp_claim_find(claim, &live->file, true, &moved))
        unlink(moved.text);
    pp_handle_close(&live->file);
}
