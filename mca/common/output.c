/* Buffered text output whose failures cannot hurt the host. */
#include "mca/common/output.h"

#include "base/threads/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct pp_text_file {
    const parsec_prof_module_api_t *api;
    int fd;
    bool failed;
    size_t used;
    char path[PATH_MAX];
    char buffer[1 << 16];
};

static void fail(pp_text_file_t *file, int code)
{
    if (!file->failed)
        file->api->warn("cannot write %s, which stays incomplete: %s", file->path, strerror(code));
    file->failed = true;
}

pp_text_file_t *pp_text_file_open(const parsec_prof_module_api_t *api, const char *name,
                                  const char *suffix)
{
    pp_text_file_t *file = calloc(1, sizeof *file);
    if (strcmp(name, "<app>") == 0)
        name = program_invocation_short_name;
    if (file) {
        file->api = api;
        int length = snprintf(file->path, PATH_MAX, "%s-%d.%s", name, api->rank(), suffix);
        errno = ENAMETOOLONG;
        if (length < PATH_MAX &&
            (file->fd = open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) >= 0)
            return file;
    }
    api->warn("cannot create %s-%d.%s: %s; choose another name or folder", name, api->rank(),
              suffix, strerror(errno));
    free(file);
    return NULL;
}

int pp_text_file_open_param(const parsec_prof_module_api_t *api, const char *parameter,
                            const char *suffix, pp_text_file_t **file)
{
    char name[PATH_MAX];
    *file = NULL;
    if (api->param_get(parameter, name, sizeof name) <= 0 || strcmp(name, "<none>") == 0)
        return 0;
    *file = pp_text_file_open(api, name, suffix);
    return *file ? 0 : -EIO;
}

static void flush(pp_text_file_t *file)
{
    sigset_t signals;
    int error = 0;
    pp_block_signals(&signals);
    for (size_t done = 0; done < file->used && !file->failed && !error;) {
        ssize_t count = write(file->fd, file->buffer + done, file->used - done);
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            error = count == 0 ? EIO : errno;
    }
    pp_restore_signals(&signals, error);
    file->used = 0;
    if (error)
        fail(file, error);
}

void pp_text_file_print(pp_text_file_t *file, const char *format, ...)
{
    while (!file->failed) {
        size_t room = sizeof file->buffer - file->used;
        va_list arguments;
        va_start(arguments, format);
        size_t length = vsnprintf(file->buffer + file->used, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            file->used += length;
            return;
        }
        if (file->used == 0)
            fail(file, EMSGSIZE);
        flush(file);
    }
}

void pp_text_file_close(pp_text_file_t *file)
{
    if (!file)
        return;
    flush(file);
    if (close(file->fd) != 0)
        fail(file, errno);
    free(file);
}
