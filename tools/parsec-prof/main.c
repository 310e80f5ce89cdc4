/* parsec-prof: picks the command and runs it. */
#include "tools/parsec-prof/commands.h"

#include <parsec_prof/base.h>
#include <stdio.h>
#include <string.h>

#pragma weak command_run
#pragma weak command_report
#pragma weak command_diff
#pragma weak command_export
#pragma weak command_refine
#pragma weak command_top
#pragma weak command_params

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", command_run, "profile a program as it is, and sum up its run"},
    {"report", command_report, "say where a run's time went, and what limits it"},
    {"diff", command_diff, "compare two runs by task class"},
    {"export", command_export, "write a timeline page, or a trace for another tool"},
    {"refine", command_refine, "find a filter that keeps tracing within a budget"},
    {"top", command_top, "watch the task totals of a running program"},
    {"params", command_params, "list the parameters and modules"},
};

enum { NB_COMMANDS = sizeof commands / sizeof *commands };

static void usage(FILE *out)
{
    fputs("Usage: parsec-prof COMMAND [ARGUMENT...]\n\nCommands:\n", out);
    for (size_t i = 0; i < NB_COMMANDS; i++)
        if (commands[i].run)
            fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`parsec-prof COMMAND --help` describes one of them.\n\nExamples:\n"
          "  parsec-prof run -- ./app\n"
          "  parsec-prof report app-*.prof\n"
          "  parsec-prof export --format html -o app.html app-*.prof\n",
          out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        usage(stderr);
        return 2;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        usage(stdout);
        return 0;
    }
    if (!strcmp(argv[1], "--version")) {
        printf("parsec-prof %d.%d.%d\n", PARSEC_PROF_VERSION_MAJOR, PARSEC_PROF_VERSION_MINOR,
               PARSEC_PROF_VERSION_PATCH);
        return 0;
    }
    for (size_t i = 0; i < NB_COMMANDS; i++)
        if (commands[i].run && !strcmp(argv[1], commands[i].name))
            return commands[i].run(argc - 1, argv + 1);
    fprintf(stderr, "parsec-prof: there is no command '%s'\n\n", argv[1]);
    usage(stderr);
    return 2;
}
