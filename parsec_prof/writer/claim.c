/* Names a trace, and moves earlier traces of that name aside. */
#include "parsec_prof/writer/claim.h"

#include "parsec_prof/format/block.h"
#include "parsec_prof/format/live.h"
#include "parsec_prof/format/meta.h"
#include "parsec_prof/util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    char trace[PATH_MAX], live[PATH_MAX + sizeof PP_LIVE_SUFFIX];
} names_t;

typedef struct {
    names_t older, newer;
    uint8_t head[3 * PATH_MAX];
} scratch_t;

static void name_generation(const char *path, unsigned age, names_t *names)
{
    snprintf(names->trace, sizeof names->trace, age ? "%s.old-%u" : "%s", path, age);
    snprintf(names->live, sizeof names->live, "%s" PP_LIVE_SUFFIX, names->trace);
}

static size_t read_head(const char *path, void *head, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, head, size);
    close(fd);
    return length < 0 ? 0 : length;
}

/* A killed run's .live file in /dev/shm would otherwise hold memory until the next boot. */
static void remove_distant_live(const char *trace, scratch_t *scratch)
{
    size_t size = read_head(trace, scratch->head, sizeof scratch->head);
    pp_input_t in = pp_input(scratch->head, size);
    const uint8_t *frame = pp_take(&in, PP_PREAMBLE_SIZE + PP_BLOCK_HEADER_SIZE);
    pp_preamble_t preamble;
    pp_meta_t identity;
    if (!frame || !pp_preamble_decode(frame, &preamble) || !pp_meta_decode(&in, &identity) ||
        identity.kind != PP_META_IDENTITY)
        return;
    const char *live = identity.texts[PP_IDENTITY_LIVE];
    uint64_t header[PP_HEADER_WORDS];
    if (read_head(live, header, sizeof header) == sizeof header &&
        header[PP_AREA_KIND] == PP_AREA_HEADER && header[PP_HEADER_NONCE] == preamble.nonce)
        unlink(live);
}

static int move_aside(const char *path, unsigned keep, scratch_t *scratch)
{
    names_t *older = &scratch->older, *newer = &scratch->newer;
    /* Only the traces up to the first free name need to move. */
    unsigned age = 0;
    for (; age < keep; age++) {
        name_generation(path, age, older);
        if (access(older->trace, F_OK) != 0)
            break;
    }
    name_generation(path, age, older);
    remove_distant_live(older->trace, scratch);
    unlink(older->live);
    if (age == 0 && unlink(older->trace) != 0 && errno != ENOENT)
        return errno;
    for (; age > 0; age--, *older = *newer) {
        name_generation(path, age - 1, newer);
        if (rename(newer->trace, older->trace) != 0 ||
            (rename(newer->live, older->live) != 0 && errno != ENOENT))
            return errno;
    }
    return 0;
}

static int keep_earlier(const char *path, unsigned keep)
{
    scratch_t *scratch = malloc(sizeof *scratch);
    int error = scratch ? move_aside(path, keep, scratch) : ENOMEM;
    free(scratch);
    return error;
}

/* EBUSY if a live process has the file, and EAGAIN if the name is worth another try. */
static int try_name(const char *path, unsigned keep, pp_handle_t *file)
{
    struct stat status;
    int error = pp_handle_open(file, path, O_CREAT, 0666, &status);
    bool is_earlier = error == EACCES && access(path, F_OK) == 0; /* made read-only */
    if (!error) {
        /* The size is only certain under the lock. */
        if (!pp_handle_lock(file))
            error = EBUSY;
        else if (fstat(file->fd, &status) != 0)
            error = errno;
        else if (!pp_handle_is_at(file, path))
            error = EAGAIN;
        else if (status.st_size == 0)
            return 0;
        else
            is_earlier = true;
    }
    if (is_earlier && !(error = keep_earlier(path, keep)))
        error = EAGAIN;
    pp_handle_close(file);
    return error;
}

static int make_name(const pp_config_t *config, unsigned clashes, char *path)
{
    size_t used = pp_absolute_path(config->filename, path, PP_TRACE_PATH_SIZE);
    if (used >= PP_TRACE_PATH_SIZE)
        return ENAMETOOLONG;
    /* Processes on two hosts can share a folder and a process id. */
    char own[48] = "";
    if (clashes > 0)
        snprintf(own, sizeof own, clashes > 1 ? "-pid%d.%u" : "-pid%d", (int)getpid(), clashes);
    int length = snprintf(path + used, PP_TRACE_PATH_SIZE - used, "%s-%d.prof", own, config->rank);
    return used + length < PP_TRACE_PATH_SIZE ? 0 : ENAMETOOLONG;
}

int pp_claim(const pp_config_t *config, pp_handle_t *file, char path[PP_TRACE_PATH_SIZE])
{
    int error = EAGAIN;
    for (unsigned tries = 0, clashes = 0; tries < 100 && (error == EAGAIN || error == EBUSY);
         tries++) {
        clashes += error == EBUSY;
        error = make_name(config, clashes, path);
        if (!error)
            error = try_name(path, config->keep, file);
    }
    return error;
}
