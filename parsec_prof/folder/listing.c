/* Makes and parses the names of a run's files, and reads whose they are. */
#include "parsec_prof/folder/folder.h"

#include "parsec_prof/format/block.h"
#include "parsec_prof/format/live.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool take_text(const char **at, const char *text)
{
    bool is_there = strncmp(*at, text, strlen(text)) == 0;
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

/* Takes a number as we write it, so that the name can be made again. -1 if there is none. */
static int take_number(const char **at)
{
    size_t length = strspn(*at, "0123456789");
    if (length == 0 || length > 9 || (length > 1 && **at == '0'))
        return -1;
    int number = (int)strtol(*at, NULL, 10);
    *at += length;
    return number;
}

static bool take_tail(const char **at, pp_run_file_t *file)
{
    file->rank = -1;
    if (take_text(at, PP_SUMMARY_TAIL))
        return true;
    file->has_pid = take_text(at, "-pid");
    if (file->has_pid && (take_number(at) < 0 || (take_text(at, ".") && take_number(at) < 0)))
        return false;
    if (take_text(at, "-"))
        file->rank = take_number(at);
    return file->rank >= 0 && take_text(at, ".prof");
}

/* `rest` is what follows NAME. */
static bool parse(const char *rest, pp_run_file_t *file)
{
    *file = (pp_run_file_t){0};
    const char *at = rest;
    if (!take_tail(&at, file))
        return false;
    memcpy(file->tail, rest, at - rest);
    if (take_text(&at, ".old-")) {
        int age = take_number(&at);
        if (age <= 0)
            return false;
        file->age = age;
    }
    file->is_live = take_text(&at, PP_LIVE_SUFFIX);
    return !*at;
}

static int by_age_and_rank(const void *left, const void *right)
{
    const pp_run_file_t *a = left, *b = right;
    if (a->age != b->age)
        return PP_COMPARE(a->age, b->age);
    return a->rank != b->rank ? PP_COMPARE(a->rank, b->rank) : PP_COMPARE(a->has_pid, b->has_pid);
}

int pp_listing_read(const char *base, pp_listing_t *listing)
{
    const char *name = basename(base);
    pp_path_t path;
    snprintf(path.text, sizeof path.text, "%.*s.", (int)(name - base), base);
    listing->count = 0;
    DIR *folder = opendir(path.text);
    if (!folder)
        return errno;
    int error = 0;
    for (const struct dirent *entry; !error && (entry = readdir(folder));) {
        const char *rest = entry->d_name;
        pp_run_file_t file;
        if (take_text(&rest, name) && parse(rest, &file) && !pp_array_add(listing, file))
            error = ENOMEM;
    }
    closedir(folder);
    pp_array_sort(listing, by_age_and_rank);
    return error;
}

pp_run_file_t pp_run_file_name(int rank, int pid, unsigned number)
{
    pp_run_file_t file = {.rank = rank, .has_pid = pid != 0};
    if (!pid)
        snprintf(file.tail, sizeof file.tail, "-%d.prof", rank);
    else if (number <= 1)
        snprintf(file.tail, sizeof file.tail, "-pid%d-%d.prof", pid, rank);
    else
        snprintf(file.tail, sizeof file.tail, "-pid%d.%u-%d.prof", pid, number, rank);
    return file;
}

pp_path_t pp_run_file_path(const char *base, const pp_run_file_t *file)
{
    char age[16] = "";
    if (file->age > 0)
        snprintf(age, sizeof age, ".old-%u", file->age);
    pp_path_t path;
    snprintf(path.text, sizeof path.text, "%s%s%s%s", base, file->tail, age,
             file->is_live ? PP_LIVE_SUFFIX : "");
    return path;
}

bool pp_file_is_locked(int fd, bool is_cautious)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 ? lock.l_type != F_UNLCK : is_cautious;
}

static bool decode_head(pp_trace_head_t *head, size_t size)
{
    pp_input_t in = pp_input(head->bytes, size);
    const uint8_t *frame = pp_take(&in, PP_PREAMBLE_SIZE + PP_BLOCK_HEADER_SIZE);
    pp_preamble_t preamble;
    if (!frame || !pp_preamble_decode(frame, &preamble))
        return false;
    head->nonce = preamble.nonce;
    return pp_meta_decode(&in, &head->identity) && head->identity.kind == PP_META_IDENTITY;
}

bool pp_trace_head_read(const char *path, pp_trace_head_t *head)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    head->size = exists ? status.st_size : -1;
    head->modified =
        exists ? status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec : 0;
    head->is_sound = head->is_being_written = false;
    int fd = exists && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    head->is_being_written = pp_file_is_locked(fd, false);
    /* A run that goes on rewrites its preamble, so one read can get parts of two. */
    for (int tries = 0; tries < 2 && !head->is_sound; tries++) {
        ssize_t size = pread(fd, head->bytes, sizeof head->bytes, 0);
        head->is_sound = size > 0 && decode_head(head, size);
    }
    close(fd);
    return head->is_sound;
}
