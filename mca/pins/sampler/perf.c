/* Writes "enable" and "disable" to perf's control pipe, and waits for its "ack". */
#include "mca/pins/sampler/perf.h"

#include "base/text/parse.h"
#include "base/threads/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 5000 };

void pp_perf_close(pp_perf_t *perf)
{
    if (perf->control >= 0)
        close(perf->control);
    if (perf->ack >= 0)
        close(perf->ack);
    perf->control = perf->ack = -1;
}

/* A wrong number or path must not make us write into a file of the host's. */
static const char *open_end(const char *name, bool is_path, int access, int *fd)
{
    uint64_t number = 0;
    struct stat status;
    if (!is_path && !pp_parse_count(name, INT_MAX, &number))
        return "a descriptor is a number";
    if ((is_path ? stat(name, &status) : fstat((int)number, &status)) != 0)
        return strerror(errno);
    if (!S_ISFIFO(status.st_mode))
        return "it is no pipe; make one with mkfifo";
    *fd = is_path ? open(name, access | O_NONBLOCK | O_CLOEXEC)
                  : fcntl((int)number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (*fd < 0)
        return errno == ENXIO ? "no perf is listening" : strerror(errno);
    return NULL;
}

const char *pp_perf_open(pp_perf_t *perf, char *text)
{
    perf->control = perf->ack = -1;
    const char *kind = strsep(&text, ":"), *control = strsep(&text, ",");
    bool is_path = strcmp(kind, "fifo") == 0;
    if (!control || (!is_path && strcmp(kind, "fd") != 0))
        return "write fifo:CONTROL,ACK or fd:CONTROL,ACK, as for perf record --control";
    const char *problem = open_end(control, is_path, O_WRONLY, &perf->control);
    if (!problem && text)
        problem = open_end(text, is_path, O_RDONLY, &perf->ack);
    if (problem)
        pp_perf_close(perf);
    return problem;
}

/* A sampler's signals come often, so the wait is cut into slices, and only whole ones count. */
static bool wait_for(int fd, short event)
{
    struct pollfd wanted = {fd, event, 0};
    for (int waited = 0; waited < PATIENCE_MS;) {
        int ready = poll(&wanted, 1, 100);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0;
        waited += ready == 0 ? 100 : 1;
    }
    return false;
}

static const char *send_command(int fd, const char *command)
{
    if (!wait_for(fd, POLLOUT))
        return "perf does not read its commands";
    sigset_t signals;
    pp_shield(&signals);
    int error = write(fd, command, strlen(command)) < 0 ? errno : 0;
    pp_unshield(&signals, error);
    return error == EPIPE ? "perf has ended" : error ? strerror(error) : NULL;
}

static const char *await_ack(int fd)
{
    char answer[64];
    ssize_t length = 0;
    while (length <= 0 || !memchr(answer, '\n', (size_t)length)) {
        if (!wait_for(fd, POLLIN))
            return "perf does not answer";
        length = read(fd, answer, sizeof answer);
        if (length == 0 || (length < 0 && errno != EINTR && errno != EAGAIN))
            return "perf has ended";
    }
    return NULL;
}

const char *pp_perf_switch(pp_perf_t *perf, bool on)
{
    if (perf->control < 0)
        return NULL;
    const char *problem = send_command(perf->control, on ? "enable\n" : "disable\n");
    if (!problem && perf->ack >= 0)
        problem = await_ack(perf->ack);
    if (problem)
        pp_perf_close(perf);
    return problem;
}
