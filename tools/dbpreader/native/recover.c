/* Recovery writes out what readers make in memory: the file's whole blocks, then its tail. */
#include "tools/dbpreader/native/recover.h"

#include "base/files/file.h"
#include "tools/cli/output.h"
#include "tools/dbpreader/native/live.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    source_sink_t sink;
    char *message;
    size_t size;
} listener_t;

static void take_failure(source_sink_t *sink, const char *reason)
{
    listener_t *listener = (listener_t *)sink;
    snprintf(listener->message, listener->size, "%s", reason);
}

static int fail_system(const native_trace_t *trace, const char *action, int code)
{
    return native_fail(&trace->view, code, "cannot %s: %s", action, strerror(code));
}

static int copy_to(const native_trace_t *trace, const char *path)
{
    const native_view_t *view = &trace->view;
    pp_output_t output;
    int status = pp_output_open(&output, path, NULL);
    FILE *out = status == 0 ? pp_output_stream(&output) : NULL;
    uint8_t buffer[65536];
    for (int64_t at = 0, count; out && status == 0 && at < view->size; at += count) {
        int64_t left = view->size - at;
        count = pp_read_at(view->fd, buffer,
                           left < (int64_t)sizeof buffer ? (size_t)left : sizeof buffer, at);
        if (count <= 0)
            status = count < 0 ? (int)count : -ESTALE;
        else
            fwrite(buffer, 1, count, out);
    }
    if (out && view->tail.count > 0)
        fwrite(view->tail.items, 1, view->tail.count, out);
    if (status == 0)
        status = out ? pp_output_commit(&output) : -EIO;
    pp_output_discard(&output);
    return status < 0 ? fail_system(trace, "make the copy", -status) : 0;
}

static int delete_live(const native_trace_t *trace)
{
    return unlink(trace->live_path) != 0 ? fail_system(trace, "delete its .live file", errno) : 0;
}

/* Cut off half-way, this can be run again: the .live file goes last, and nothing is taken twice. */
static int fold_in_place(const native_trace_t *trace)
{
    const native_view_t *view = &trace->view;
    if (trace->is_being_written)
        return native_fail(view, EBUSY, "its run is still writing it; --output makes a copy");
    int fd = open(trace->path, O_WRONLY | O_CLOEXEC);
    int status = fd < 0 || ftruncate(fd, view->size) != 0 ? -errno : 0;
    if (status == 0)
        status = pp_write_at(fd, view->tail.items, view->tail.count, view->size);
    if (status == 0 && fsync(fd) != 0)
        status = -errno;
    if (fd >= 0)
        close(fd);
    if (status < 0)
        return fail_system(trace, "append to it", -status);
    return delete_live(trace);
}

/* A kill between the end record and the close leaves a .live file that has nothing to add. */
static int tidy_finished(native_trace_t *trace)
{
    native_live_locate(trace);
    return trace->live_path[0] && !trace->is_being_written ? delete_live(trace) : 0;
}

static int recover(native_trace_t *trace, const char *output, listener_t *listener)
{
    if (trace->end.kind && !output)
        return tidy_finished(trace);
    int status = output ? copy_to(trace, output) : trace->live_path[0] ? fold_in_place(trace) : 0;
    if (status < 0 || trace->end.kind)
        return status;
    if (trace->is_recovered)
        snprintf(listener->message, listener->size,
                 "the run did not finish; all that it recorded is now in %s",
                 output ? output : "this file");
    else
        take_failure(&listener->sink, "the run did not finish, and it has no .live file to fold "
                                      "in: its last events are missing");
    return 1;
}

int dbp_native_recover(const char *path, const char *output, char *message, size_t size)
{
    listener_t listener = {{.failure = take_failure}, message, size};
    native_trace_t trace = {.view = {.sink = &listener.sink, .is_quiet = true}};
    int fd = open(path, O_RDONLY | O_CLOEXEC), status;
    struct stat file;
    uint8_t head[2];
    if (fd < 0 || fstat(fd, &file) != 0)
        status = fail_system(&trace, "open it", errno);
    else if (pp_read_at(fd, head, 2, 0) == 2 && memcmp(head, "\x1F\x8B", 2) == 0)
        status = native_fail(&trace.view, EINVAL, "it is compressed: gunzip it first");
    else if ((status = native_start(&trace, &(source_file_t){path, fd, file.st_size},
                                    &listener.sink)) == 0 &&
             (status = native_load(&trace, true)) == 0)
        status = recover(&trace, output, &listener);
    native_free(&trace);
    if (fd >= 0)
        close(fd);
    return status;
}
