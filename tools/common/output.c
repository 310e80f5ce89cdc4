/* Keeps the unfinished outputs in a list, which a signal handler and an exit handler empty. */
#include "tools/common/output.h"

#include "tools/common/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pp_output_t *_Atomic unfinished;
static pid_t owner;

static void remove_unfinished(void)
{
    if (getpid() == owner)
        for (const pp_output_t *output = unfinished; output; output = output->next)
            unlink(output->temporary);
}

static void on_signal(int number)
{
    remove_unfinished();
    raise(number);
}

static void install_handlers(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                SIGXCPU, SIGABRT, SIGSEGV, SIGBUS};
    if (owner)
        return;
    owner = getpid();
    atexit(remove_unfinished);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction old, action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
    /* A file size limit then fails the write, which gets a message. */
    signal(SIGXFSZ, SIG_IGN);
}

static void forget(pp_output_t *output)
{
    if (unfinished == output)
        unfinished = output->next;
    for (pp_output_t *other = unfinished; other; other = other->next)
        if (other->next == output)
            other->next = output->next;
    free(output->path);
    free(output->temporary);
    *output = (pp_output_t){0};
}

static int fail(pp_output_t *output, int error)
{
    pp_complain("cannot write %s: %s", output->path ? output->path : "the output", strerror(error));
    pp_output_discard(output);
    return -error;
}

static int create_temporary(pp_output_t *output)
{
    const char *slash = strrchr(output->path, '/');
    int folder = slash ? (int)(slash + 1 - output->path) : 0;
    for (unsigned attempt = 0;; attempt++) {
        char *name;
        if (asprintf(&name, "%.*s.%.100s.%ld-%u.part", folder, output->path, output->path + folder,
                     (long)getpid(), attempt) < 0)
            return fail(output, ENOMEM);
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), error = errno;
        if (fd >= 0) {
            output->temporary = name;
            output->next = unfinished;
            unfinished = output;
            close(fd);
            return 0;
        }
        free(name);
        if (error != EEXIST)
            return fail(output, error);
    }
}

int pp_output_open(pp_output_t *output, const char *path, const dbp_inputs_t *inputs)
{
    *output = (pp_output_t){0};
    bool standard = strcmp(path, "-") == 0;
    if (!standard && inputs && dbp_inputs_contain(inputs, path)) {
        pp_complain("the output %s is also an input; choose another name", path);
        return -EINVAL;
    }
    struct stat status;
    bool exists = !standard && stat(path, &status) == 0;
    output->direct = standard || (exists && !S_ISREG(status.st_mode));
    output->path =
        exists && !output->direct ? realpath(path, NULL) : strdup(standard ? "/dev/stdout" : path);
    if (!output->path)
        return fail(output, errno);
    if (!*path || (exists && S_ISDIR(status.st_mode)))
        return fail(output, *path ? EISDIR : ENOENT);
    install_handlers();
    if (!output->direct)
        return create_temporary(output);
    output->stream = standard ? stdout : NULL;
    output->temporary = strdup(output->path);
    return output->temporary ? 0 : fail(output, ENOMEM);
}

FILE *pp_output_stream(pp_output_t *output)
{
    if (!output->stream && !(output->stream = fopen(output->temporary, "we")))
        fail(output, errno);
    return output->stream;
}

/* Returns an errno value if anything written to the stream was lost. */
static int close_stream(pp_output_t *output)
{
    FILE *stream = output->stream;
    if (!stream)
        return 0;
    output->stream = NULL;
    bool lost = fflush(stream) != 0 || ferror(stream);
    int error = !lost ? 0 : errno ? errno : EIO;
    if (stream != stdout && fclose(stream) != 0 && !error)
        error = errno;
    return error;
}

int pp_output_commit(pp_output_t *output)
{
    int error = output->temporary ? close_stream(output) : EBADF;
    if (!error && !output->direct && rename(output->temporary, output->path) != 0)
        error = errno;
    if (error)
        return fail(output, error);
    forget(output);
    return 0;
}

void pp_output_discard(pp_output_t *output)
{
    close_stream(output);
    if (output->temporary && !output->direct)
        unlink(output->temporary);
    forget(output);
}
