#include "base/storage/paged.h"

#include "base/files/file.h"
#include "base/threads/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

enum { MOST_ANONYMOUS = 256 << 20, MOST_RESIDENT = 192 << 20 };

/* The head of a mapping, which the caller's bytes follow. */
typedef struct mapping {
    _Alignas(64) size_t size;
    int fd; /* -1 if it is anonymous */
    LIST_ENTRY(mapping) files;
} mapping_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mapping) files;
/* The kernel maps 64 KiB around each fault, and a cursor reads about five arrays. */
enum { RESIDENT_FOR_A_CURSOR = 5 << 16 };

static size_t anonymous, most_resident = MOST_RESIDENT;
static bool is_watched;

static size_t resident_in_files(void)
{
    char line[256] = "", *at = line;
    FILE *statm = fopen("/proc/self/statm", "re");
    if (statm) {
        at = fgets(line, sizeof line, statm) ? line : at;
        fclose(statm);
    }
    size_t pages = 0;
    for (int field = 0; field < 3; field++)
        pages = strtoul(at, &at, 10);
    return pages * (size_t)sysconf(_SC_PAGESIZE);
}

/* The pages of a shared mapping stay in its file, so they can be dropped while it is in use. The
 * kernel would do so only once memory is short, at the cost of other programs. */
static void *drop_pages(void *unused)
{
    for (;; pp_sleep(20 * PP_MILLISECOND)) {
        size_t resident = resident_in_files();
        pthread_mutex_lock(&lock);
        for (mapping_t *mapping = LIST_FIRST(&files); mapping && resident >= most_resident;
             mapping = LIST_NEXT(mapping, files))
            madvise(mapping, mapping->size, MADV_DONTNEED);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void enter(mapping_t *mapping)
{
    if (mapping->fd < 0) {
        anonymous += mapping->size;
        return;
    }
    LIST_INSERT_HEAD(&files, mapping, files);
    pthread_t thread;
    is_watched = is_watched || pp_spawn(&thread, drop_pages, NULL) == 0;
}

static void leave(mapping_t *mapping)
{
    if (mapping->fd < 0)
        anonymous -= mapping->size;
    else
        LIST_REMOVE(mapping, files);
}

/* The blocks are reserved first, since a full disk would otherwise be a SIGBUS. */
static mapping_t *move_to_file(mapping_t *old, size_t size, const char *folder)
{
    int fd = pp_temp_file(folder);
    int error = fd < 0 ? -fd : posix_fallocate(fd, 0, (off_t)size);
    if (!error && old)
        error = -pp_write_at(fd, old, old->size, 0);
    mapping_t *mapping =
        error ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED) {
        error = error ? error : errno;
        if (fd >= 0)
            close(fd);
        errno = error;
        return MAP_FAILED;
    }
    if (old)
        munmap(old, old->size);
    mapping->fd = fd;
    return mapping;
}

static mapping_t *grow(mapping_t *old, size_t size, const char *folder)
{
    if (old && old->fd >= 0 && (errno = posix_fallocate(old->fd, 0, (off_t)size)))
        return MAP_FAILED;
    if ((!old || old->fd < 0) && anonymous + size > MOST_ANONYMOUS)
        return move_to_file(old, size, folder);
    if (old)
        return mremap(old, old->size, size, MREMAP_MAYMOVE);
    mapping_t *mapping =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping != MAP_FAILED)
        mapping->fd = -1;
    return mapping;
}

void *pp_paged_grow(void *memory, size_t size, const char *folder)
{
    mapping_t *old = memory ? (mapping_t *)memory - 1 : NULL;
    size += sizeof *old;
    pthread_mutex_lock(&lock);
    if (old)
        leave(old);
    mapping_t *mapping = grow(old, size, folder);
    int error = errno;
    if (mapping != MAP_FAILED) {
        mapping->size = size;
        enter(mapping);
    } else if (old) {
        enter(old);
    }
    pthread_mutex_unlock(&lock);
    errno = error;
    return mapping == MAP_FAILED ? NULL : mapping + 1;
}

void pp_paged_expect_cursors(size_t count)
{
    pthread_mutex_lock(&lock);
    most_resident = MOST_RESIDENT + count * RESIDENT_FOR_A_CURSOR;
    pthread_mutex_unlock(&lock);
}

void pp_paged_free(void *memory)
{
    if (!memory)
        return;
    mapping_t *mapping = (mapping_t *)memory - 1;
    pthread_mutex_lock(&lock);
    leave(mapping);
    pthread_mutex_unlock(&lock);
    if (mapping->fd >= 0)
        close(mapping->fd);
    munmap(mapping, mapping->size);
}
