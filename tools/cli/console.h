/* What every tool shows besides its output: exit codes, messages, progress, version and help. */
#ifndef PP_TOOLS_CLI_CONSOLE_H
#define PP_TOOLS_CLI_CONSOLE_H

#include <parsec_prof/base.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    PP_GO_ON = -1, /* no exit code: what reads a flag gives it if the command is to go on */
    PP_EXIT_DONE = 0,
    PP_EXIT_FAILED = 1, /* no output is left behind */
    PP_EXIT_USAGE = 2,
    PP_EXIT_DAMAGED = 3 /* the output was written, but the trace is incomplete or damaged */
};

/* Prints "PROGRAM: text" as one line on standard error, made safe for a terminal. */
PARSEC_PROF_PRINTF(1, 2) void pp_complain(const char *format, ...);

/* Says what is wrong and points to `COMMAND --help`. Returns PP_EXIT_USAGE. A NULL `format` only
 * points, as after getopt_long() has complained. */
PARSEC_PROF_PRINTF(2, 3) int pp_usage_error(const char *command, const char *format, ...);

/* Reads a flag's value. Returns PP_GO_ON, or PP_EXIT_USAGE after a message. */
int pp_flag_number(const char *command, const char *flag, const char *text, unsigned least,
                   unsigned most, unsigned *value);

/* Says so, and returns PP_EXIT_FAILED. */
int pp_out_of_memory(void);

/* Passes on whether an allocation worked, after a message if not. */
static inline bool pp_allocated(bool worked)
{
    if (!worked)
        pp_out_of_memory();
    return worked;
}

/* Prints "PROGRAM 1.2.3" for a program or one of its commands, and returns PP_EXIT_DONE. */
int pp_print_version(const char *program);

/* Two entries for every command's table of flags. */
enum { PP_FLAG_VERSION = 0xFFF };
/* clang-format off */
#define PP_COMMON_FLAGS \
    {"help", no_argument, NULL, 'h'}, \
    {"version", no_argument, NULL, PP_FLAG_VERSION}
/* clang-format on */

/* Answers those two. Any other code is a usage error that has had its message. Returns the exit
 * code. */
int pp_common_flag(const char *command, int code);

/* Shows a fraction from 0 to 1 on standard error, if that is a terminal, once the work has taken a
 * moment. It reads the clock, so call it every few thousand items, from one thread. */
void pp_progress(const char *label, double fraction);

/* Shows progress at once, and also where standard error is no terminal: a line for each tenth. */
void pp_progress_force(void);

/* Takes the progress line off the screen. */
void pp_progress_end(void);
/* For a program that redirects its own standard error: where the terminal now is. */
void pp_progress_draw_on(int fd);

/* `command` is as the user types it, such as "parsec-prof run". Returns the exit code. */
int pp_print_help(const char *command, FILE *out);

#endif
