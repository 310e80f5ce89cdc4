/* Renames runs from the oldest to the latest, so that each finds its new names free. */
#include "parsec_prof/folder/folder.h"

#include "parsec_prof/format/live.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A start must not take longer with each run that is kept. So once that many files have to move,
 * the next run makes way by taking a number after the highest, and older ones keep theirs. */
enum { MAX_MOVED_FILES = 256, MIN_COUNTED_RUNS = 2 };

static int rename_unless_taken(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP)
        return errno;
    /* NFS and others lack that flag. The name's lock keeps other runs away meanwhile. */
    if (access(to, F_OK) == 0)
        return EEXIST;
    return rename(from, to) == 0 ? 0 : errno;
}

static int move(const char *base, const pp_run_file_t *file, unsigned age)
{
    pp_run_file_t older = *file;
    older.age = age;
    int error =
        rename_unless_taken(pp_run_file_path(base, file).text, pp_run_file_path(base, &older).text);
    return error == ENOENT ? 0 : error;
}

/* A killed run's .live file in /dev/shm would otherwise hold memory until the next boot. */
static void remove_distant_live(const pp_trace_head_t *trace)
{
    const char *path = trace->identity.texts[PP_IDENTITY_LIVE];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    uint64_t header[PP_HEADER_NONCE + 1];
    bool is_its = read(fd, header, sizeof header) == sizeof header &&
                  header[PP_AREA_KIND] == PP_AREA_HEADER && header[PP_HEADER_NONCE] == trace->nonce;
    close(fd);
    if (is_its)
        unlink(path);
}

static int delete (const char *base, const pp_run_file_t *file)
{
    pp_path_t path = pp_run_file_path(base, file);
    pp_trace_head_t head;
    if (pp_run_file_is_trace(file) && pp_trace_head_read(path.text, &head))
        remove_distant_live(&head);
    return unlink(path.text) == 0 || errno == ENOENT ? 0 : errno;
}

static bool is_being_written(const char *base, const pp_run_file_t *files, size_t count)
{
    pp_trace_head_t head = {0};
    for (size_t i = 0; i < count && !head.is_being_written; i++)
        pp_trace_head_read(pp_run_file_path(base, &files[i]).text, &head);
    return head.is_being_written;
}

static size_t count_up_to(const pp_listing_t *listing, size_t count, unsigned age)
{
    while (count < listing->count && listing->items[count].age <= age)
        count++;
    return count;
}

static bool must_make_way(unsigned age, size_t nb_files, unsigned keep)
{
    return keep == UINT_MAX ? age >= MIN_COUNTED_RUNS && nb_files > MAX_MOVED_FILES : age == keep;
}

int pp_rotate(const char *base, const pp_listing_t *listing, unsigned keep)
{
    if (listing->count == 0)
        return 0;
    /* The files before `younger` get one older. Those from there to `end` make way for them. */
    const pp_run_file_t *files = listing->items;
    size_t younger = 0, end;
    for (unsigned age = 0; (end = count_up_to(listing, younger, age)) > younger; age++) {
        if (must_make_way(age, end, keep))
            break;
        younger = end;
    }
    bool is_deleted = keep != UINT_MAX && !is_being_written(base, files + younger, end - younger);
    int error = 0;
    for (size_t i = younger; i < end && !error; i++)
        error = is_deleted ? delete (base, &files[i])
                           : move(base, &files[i], files[listing->count - 1].age + 1);
    for (size_t i = younger; i-- > 0 && !error;)
        error = move(base, &files[i], files[i].age + 1);
    return error;
}
