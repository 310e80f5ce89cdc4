/* A summary can take minutes, and another run's start must not wait for it. So the first try locks
 * nothing, and its text is held back until the traces are known to have stayed where they were. */
#include "tools/parsec-prof/run/run.h"

#include "tools/cli/console.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* Returns a file in memory that has the text. If there is none to be had, prints it and gives -1.
 */
static int capture(void (*print)(void *), void *context)
{
    fflush(stderr);
    int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int text = saved >= 0 ? memfd_create("summary", MFD_CLOEXEC) : -1;
    if (text >= 0) {
        pp_progress_draw_on(saved);
        dup2(text, STDERR_FILENO);
    }
    print(context);
    pp_progress_draw_on(STDERR_FILENO);
    fflush(stderr);
    if (saved >= 0) {
        dup2(saved, STDERR_FILENO);
        close(saved);
    }
    return text;
}

static bool copy(int text, FILE *to)
{
    char bytes[4096];
    ssize_t count;
    for (off_t at = 0; (count = pread(text, bytes, sizeof bytes, at)) > 0; at += count)
        fwrite(bytes, 1, count, to);
    return fflush(to) == 0 && !ferror(to);
}

static void keep(int text, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    FILE *file = fd >= 0 ? fdopen(fd, "a") : NULL;
    if (!file || !copy(text, file))
        pp_complain("cannot write the summary to %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
}

/* Equal paths are one pointer, and a trace that has moved never comes back. */
static uintptr_t fingerprint(const run_outcome_t *outcome)
{
    uintptr_t sum = 0;
    for (size_t i = 0; i < outcome->traces.count; i++)
        sum = sum * 1000003 + (uintptr_t)outcome->traces.items[i];
    return sum;
}

void run_summary_show(run_outcome_t *outcome, void (*print)(void *), void *context, bool is_kept)
{
    run_outcome_locate(outcome, false);
    uintptr_t before = fingerprint(outcome);
    int text = capture(print, context);
    if (text < 0)
        return;
    run_outcome_locate(outcome, true);
    if (fingerprint(outcome) != before) {
        close(text);
        text = capture(print, context);
    }
    if (text >= 0 && is_kept && outcome->summary_path)
        keep(text, outcome->summary_path);
    run_outcome_unlock(outcome);
    if (text >= 0) {
        copy(text, stderr);
        close(text);
    }
}
