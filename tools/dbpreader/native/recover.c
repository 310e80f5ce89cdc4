/* Recovery writes out what readers make in memory: the file's whole blocks, then its tail. */
#include "base/files/file.h"
#include "tools/dbpreader/input/inputs.h"
#include "tools/dbpreader/messages.h"
#include "tools/dbpreader/native/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_system(const native_trace_t *trace, const char *action, int code)
{
    return native_fail(&trace->view, code, "cannot %s: %s", action, strerror(code));
}

static int write_copy(const native_trace_t *trace, dbp_write_fn *write, void *context)
{
    const native_view_t *view = &trace->view;
    uint8_t buffer[65536];
    int status = 0;
    for (int64_t at = 0, count; status == 0 && at < view->size; at += count) {
        int64_t left = view->size - at;
        count = pp_read_at(view->fd, buffer,
                           left < (int64_t)sizeof buffer ? (size_t)left : sizeof buffer, at);
        if (count <= 0)
            status = count < 0 ? (int)count : -ESTALE;
        else
            status = write(buffer, (size_t)count, context);
    }
    if (status == 0 && view->tail.count > 0)
        status = write(view->tail.items, view->tail.count, context);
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

static int recover(native_trace_t *trace, dbp_write_fn *write, void *context)
{
    int status = 0;
    if (write)
        status = write_copy(trace, write, context);
    else if (trace->end.kind)
        status = tidy_finished(trace);
    else if (trace->live_path[0])
        status = fold_in_place(trace);
    if (status < 0 || trace->end.kind)
        return status < 0 ? status : DBP_RECOVERY_WHOLE;
    return trace->is_recovered ? DBP_RECOVERY_FOLDED : DBP_RECOVERY_NO_LIVE;
}

int dbp_inputs_recover(const dbp_inputs_t *inputs, size_t run, size_t index, dbp_write_fn *write,
                       void *context)
{
    const input_t *input = dbp_inputs_trace(inputs, run, index);
    if (!input)
        return dbp_fail(&inputs->options, -EINVAL, "run %zu has no trace %zu", run, index);
    const char *path = input->path;
    if (!input->identity.format_version)
        return dbp_fail(&inputs->options, -EINVAL,
                        "%s: it is in PaRSEC's format, which has no .live file to recover from",
                        path);
    source_sink_t sink = {0};
    native_trace_t trace = {.view.sink = &sink};
    int fd = open(path, O_RDONLY | O_CLOEXEC), status;
    struct stat file;
    uint8_t head[2];
    if (fd < 0 || fstat(fd, &file) != 0)
        status = fail_system(&trace, "open it", errno);
    else if (pp_read_at(fd, head, 2, 0) == 2 && memcmp(head, "\x1F\x8B", 2) == 0)
        status = native_fail(&trace.view, EINVAL, "it is compressed: gunzip it first");
    else if ((status = native_start(&trace, &(source_file_t){path, fd, file.st_size}, &sink)) ==
                 0 &&
             (status = native_load(&trace, true)) == 0)
        status = recover(&trace, write, context);
    native_free(&trace);
    if (fd >= 0)
        close(fd);
    return status < 0 ? dbp_fail(&inputs->options, status, "%s: %s", path, sink.failure) : status;
}
