/* Looks for the trace of each .live file in the folder that its header names. */
#include "parsec_prof/folder/folder.h"

#include "base/files/file.h"
#include "parsec_prof/format/live.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { HEADER_WORDS = PP_HEADER_TRACE + sizeof(pp_path_t) / 8 };

/* A disk that is not mounted here, as in another container, only seems to have lost its files. */
static bool is_on_device(pp_path_t folder, uint64_t device)
{
    struct stat status;
    while (stat(folder.text, &status) != 0) {
        char *slash = strrchr(folder.text, '/');
        if (errno != ENOENT || !slash || strcmp(folder.text, "/") == 0)
            return false;
        slash[slash == folder.text] = '\0';
    }
    return status.st_dev == device;
}

/* It may have been moved aside, compressed, or given any other name in its folder. */
static bool may_be_the_trace(const char *folder, const struct dirent *entry, const char *name,
                             const uint64_t *header)
{
    bool has_name = strncmp(entry->d_name, name, strlen(name)) == 0;
    if (pp_ends_with(entry->d_name, PP_LIVE_SUFFIX) ||
        (!has_name && entry->d_ino != header[PP_HEADER_INODE]))
        return false;
    pp_path_t path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, entry->d_name) >= PATH_MAX)
        return true;
    pp_trace_head_t head;
    return pp_trace_head_read(path.text, &head) ? head.nonce == header[PP_HEADER_NONCE] : has_name;
}

static bool is_trace_gone(const uint64_t *header)
{
    const char *base = (const char *)&header[PP_HEADER_TRACE], *tail = base + strlen(base) + 1;
    if (base[0] != '/')
        return false;
    pp_path_t folder, name;
    snprintf(folder.text, sizeof folder.text, "%.*s.", (int)(basename(base) - base), base);
    snprintf(name.text, sizeof name.text, "%.*s%.64s", NAME_MAX, basename(base), tail);
    pp_name_lock_t lock;
    if (!is_on_device(folder, header[PP_HEADER_DEVICE]) || !pp_name_lock(&lock, base, false, 0))
        return false;
    DIR *files = opendir(folder.text);
    bool is_gone = files || errno == ENOENT;
    for (const struct dirent *entry; files && is_gone && (entry = readdir(files));)
        is_gone = !may_be_the_trace(folder.text, entry, name.text, header);
    if (files)
        closedir(files);
    pp_name_unlock(&lock);
    return is_gone;
}

static bool is_orphan(int fd)
{
    struct stat status;
    uint64_t header[HEADER_WORDS + 1] = {0}; /* the last word ends both texts */
    /* The header's kind is set once the file is locked, so it is read first. */
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           pread(fd, header, 8 * HEADER_WORDS, 0) > 0 && header[PP_AREA_KIND] == PP_AREA_HEADER &&
           !pp_file_is_locked(fd, true) && is_trace_gone(header);
}

void pp_orphans_remove(const char *folder)
{
    DIR *files = opendir(folder);
    if (!files)
        return;
    for (const struct dirent *entry; (entry = readdir(files));) {
        int fd = pp_ends_with(entry->d_name, PP_LIVE_SUFFIX)
                     ? openat(dirfd(files), entry->d_name,
                              O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                     : -1;
        if (fd < 0)
            continue;
        /* Another process may have removed it meanwhile, and given its own the name. */
        struct stat status;
        if (is_orphan(fd) && fstat(fd, &status) == 0 && status.st_nlink > 0)
            unlinkat(dirfd(files), entry->d_name, 0);
        close(fd);
    }
    closedir(files);
}
