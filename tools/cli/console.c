/* Messages and the progress line share standard error, so a message first clears that line. */
#include "tools/cli/console.h"

#include "base/text/parse.h"
#include "base/text/safe_text.h"
#include "base/threads/clock.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_DELAY_MS = 300, INTERVAL_MS = 100, BAR_WIDTH = 30 };

/* Guarded by the lock of stderr. */
static struct {
    bool started, forced, terminal, shown;
    int64_t due_ms;
    int tenths;
    int fd; /* of the bar */
} progress = {.fd = STDERR_FILENO};

static void complain(const char *format, va_list args)
{
    char text[8192], safe[sizeof text];
    vsnprintf(text, sizeof text, format, args);
    flockfile(stderr);
    pp_progress_end();
    fprintf(stderr, "%s: %s\n", program_invocation_short_name,
            pp_safe_text(safe, sizeof safe, text));
    funlockfile(stderr);
}

void pp_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain(format, args);
    va_end(args);
}

int pp_usage_error(const char *command, const char *format, ...)
{
    if (format) {
        va_list args;
        va_start(args, format);
        complain(format, args);
        va_end(args);
    }
    fprintf(stderr, "Try '%s --help'.\n", command);
    return PP_EXIT_USAGE;
}

int pp_flag_number(const char *command, const char *flag, const char *text, unsigned least,
                   unsigned most, unsigned *value)
{
    uint64_t number;
    if (!pp_parse_count(text, most, &number) || number < least)
        return pp_usage_error(command, "%s needs a number from %u to %u, not '%s'", flag, least,
                              most, text);
    *value = (unsigned)number;
    return PP_GO_ON;
}

int pp_out_of_memory(void)
{
    pp_complain("out of memory");
    return PP_EXIT_FAILED;
}

int pp_print_version(const char *program)
{
    printf("%.*s %d.%d.%d\n", (int)strcspn(program, " "), program, PARSEC_PROF_VERSION_MAJOR,
           PARSEC_PROF_VERSION_MINOR, PARSEC_PROF_VERSION_PATCH);
    return PP_EXIT_DONE;
}

int pp_common_flag(const char *command, int code)
{
    if (code == 'h')
        return pp_print_help(command, stdout);
    return code == PP_FLAG_VERSION ? pp_print_version(command) : pp_usage_error(command, NULL);
}

static void draw(const char *label, double fraction)
{
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, ' ', BAR_WIDTH);
    memset(bar, '=', (size_t)(fraction * BAR_WIDTH));
    dprintf(progress.fd, "\r%s [%s] %3d%%\033[K", PP_SAFE(label), bar, (int)(100 * fraction));
    progress.shown = true;
}

void pp_progress(const char *label, double fraction)
{
    int64_t ms = (int64_t)(pp_monotonic() / 1000000);
    fraction = fraction > 1 ? 1 : fraction > 0 ? fraction : 0;
    flockfile(stderr);
    if (!progress.started) {
        progress.started = true;
        progress.terminal = isatty(progress.fd);
        progress.due_ms = progress.forced ? ms : ms + FIRST_DELAY_MS;
        progress.tenths = -1;
    }
    if (progress.terminal && ms >= progress.due_ms) {
        progress.due_ms = ms + INTERVAL_MS;
        draw(label, fraction);
    } else if (!progress.terminal && progress.forced && (int)(10 * fraction) != progress.tenths) {
        progress.tenths = (int)(10 * fraction);
        fprintf(stderr, "%s: %d%%\n", PP_SAFE(label), 10 * progress.tenths);
    }
    funlockfile(stderr);
}

void pp_progress_draw_on(int fd)
{
    pp_progress_end();
    progress.fd = fd;
}

void pp_progress_force(void)
{
    progress.forced = true;
}

void pp_progress_end(void)
{
    flockfile(stderr);
    if (progress.shown)
        dprintf(progress.fd, "\r\033[K");
    progress.shown = false;
    funlockfile(stderr);
}

/* The build makes this list from the texts in help/. */
static const struct {
    const char *command, *text;
} texts[] = {
#include "texts.inc"
};

int pp_print_help(const char *command, FILE *out)
{
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (strcmp(texts[i].command, command) != 0)
            continue;
        if (fputs(texts[i].text, out) >= 0 && fflush(out) == 0)
            return PP_EXIT_DONE;
        pp_complain("cannot write the help: %s", strerror(errno));
        return PP_EXIT_FAILED;
    }
    pp_complain("there is no help for %s", command);
    return PP_EXIT_FAILED;
}
