/* Places the .live file, and maps areas of it. */
#include "parsec_prof/writer/live.h"

#include "base/files/path.h"
#include "base/threads/atomic.h"
#include "parsec_prof/folder/folder.h"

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

static uint64_t *make_area(void *memory, size_t bytes)
{
    uint64_t *area = memory;
    madvise(area, bytes, MADV_DONTFORK);
    area[PP_AREA_BYTES] = bytes;
    return area;
}

/* NULL with errno set on failure. */
static uint64_t *map_plain_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : make_area(memory, bytes);
}

/* Half of the room is kept for the trace. */
bool pp_live_has_room(pp_live_t *live, size_t bytes)
{
    return !live->file.is_open ||
           (live->size + bytes <= pp_room_limit(live->room) / 2 && pp_room_has(live->room, bytes));
}

static int map_next(pp_live_t *live, size_t bytes, uint64_t **area)
{
    if (!pp_live_has_room(live, bytes))
        return pp_room_error(live->room);
    void *memory;
    int error = pp_handle_map(&live->file, live->size, bytes, &memory);
    if (error) {
        pp_handle_shorten(&live->file, live->size); /* the trace can use what room there is */
        return error;
    }
    *area = make_area(memory, bytes);
    pp_room_add(live->room, bytes);
    live->size += bytes;
    return 0;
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

static size_t header_size(const pp_location_t *trace)
{
    return 8 * PP_HEADER_TRACE + strlen(trace->base) + 1 + sizeof trace->name.tail;
}

static int create(pp_live_t *live, pp_output_t *trace, mode_t mode)
{
    int error = pp_handle_open(&live->file, live->path, O_CREAT | O_EXCL, mode, NULL);
    if (error)
        return error;
    live->room = &trace->room;
    if (trace->config->max_size == PP_MAX_SIZE_AUTO && live->file.device != trace->file.device)
        pp_room_open(live->room = &live->own_room, PP_MAX_SIZE_AUTO, live->path, 1);
    if ((error = map_next(live, whole_pages(header_size(&trace->location)), &live->header)) != 0) {
        unlink(live->path);
        pp_handle_close(&live->file);
        return error;
    }
    pp_handle_lock(&live->file); /* for readers, as the trace's file system may have no locks */
    return 0;
}

static int create_beside(pp_live_t *live, pp_output_t *trace)
{
    snprintf(live->path, sizeof live->path, "%s" PP_LIVE_SUFFIX, trace->path);
    unlink(live->path); /* that of a trace which is gone */
    int error = create(live, trace, 0666);
    live->is_beside = !error;
    live->location = (pp_location_t){.name = trace->location.name};
    live->location.name.is_live = true;
    memcpy(live->location.base, trace->location.base, sizeof live->location.base);
    live->file.find = pp_location_find;
    live->file.context = &live->location;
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
static int create_in(pp_live_t *live, const char *folder, pp_output_t *trace)
{
    char *path = live->path;
    size_t used = pp_absolute_path(folder, path, PATH_MAX);
    const char *name = basename(trace->path);
    if (used < PATH_MAX)
        used += snprintf(path + used, PATH_MAX - used, "/%s", name);
    if (used + 32 > PATH_MAX)
        return ENAMETOOLONG;
    snprintf(path + used, PATH_MAX - used, PP_LIVE_SUFFIX);
    int error = create(live, trace, 0600);
    if (error != EEXIST)
        return error;
    snprintf(path + used, PATH_MAX - used, ".%016" PRIx64 PP_LIVE_SUFFIX, trace->preamble.nonce);
    return create(live, trace, 0600);
}

/* Each cause is warned of once, so this warning must speak for the trace's own writes too. */
static const char *outlook(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EFBIG
               ? ", and events that do not fit in the trace will be dropped (see profile_max_size)"
               : "";
}

/* NULL for beside the trace. */
static const char *choose_folder(pp_output_t *trace)
{
    const pp_config_t *config = trace->config;
    if (config->live == PP_LIVE_FOLDER)
        return is_same_folder(config->live_folder, trace->path) ? NULL : config->live_folder;
    bool is_tight = trace->room.is_auto && pp_room_limit(&trace->room) < 4 * config->ring_size;
    return suits_mapping(trace->path) && !is_tight ? NULL : NODE_LOCAL;
}

static void place(pp_live_t *live, pp_output_t *trace)
{
    const char *folder = choose_folder(trace);
    int error = folder ? create_in(live, folder, trace) : create_beside(live, trace);
    if (!error)
        return;
    bool moved = create_in(live, NODE_LOCAL, trace) == 0;
    pp_fault(live->fault, error, "cannot make the .live file %s %s: %m; %s%s",
             folder ? "in" : "beside", folder ? folder : trace->path,
             moved ? "it goes to " NODE_LOCAL " instead (see profile_live_dir)"
                   : "the last events will be lost if this run is killed (see profile_live_dir)",
             outlook(error));
}

bool pp_live_open(pp_live_t *live, pp_output_t *trace)
{
    const pp_location_t *location = &trace->location;
    *live = (pp_live_t){.fault = trace->fault};
    if (trace->config->live != PP_LIVE_NONE)
        place(live, trace);
    if (!live->header) {
        live->path[0] = '\0';
        live->header = pp_live_area(live, header_size(location));
    }
    uint64_t *header = live->header;
    if (!header)
        return false;
    header[PP_HEADER_VERSION] = PP_LIVE_VERSION;
    header[PP_HEADER_NONCE] = trace->preamble.nonce;
    header[PP_HEADER_DEVICE] = trace->file.device;
    header[PP_HEADER_INODE] = trace->file.inode;
    char *texts = mempcpy(&header[PP_HEADER_TRACE], location->base, strlen(location->base) + 1);
    memcpy(texts, location->name.tail, sizeof location->name.tail);
    pp_store_release(&header[PP_AREA_KIND], PP_AREA_HEADER); /* a kill may come at any time */
    return true;
}

void pp_live_remove_orphans(const pp_config_t *config)
{
    pp_orphans_remove(NODE_LOCAL);
    if (config->live == PP_LIVE_FOLDER)
        pp_orphans_remove(config->live_folder);
}

uint64_t *pp_live_area(pp_live_t *live, size_t bytes)
{
    bytes = whole_pages(bytes);
    uint64_t *area = NULL;
    int error = live->file.is_open ? map_next(live, bytes, &area) : 0;
    if (!area)
        area = map_plain_memory(bytes);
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

void pp_live_remove(pp_live_t *live, bool has_lock)
{
    /* Without the lock, the name could pass to a later run's file before it is removed. */
    if (live->is_beside && !has_lock)
        pp_name_lock(&live->location.lock, live->location.base, false, PP_NAME_PATIENCE_MS);
    if (has_lock)
        live->file.find = NULL;
    if (live->file.is_open && pp_handle_locate(&live->file))
        unlink(live->file.path.text);
    pp_name_unlock(&live->location.lock);
    pp_handle_close(&live->file);
}
