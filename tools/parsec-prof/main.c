/* parsec-prof: picks the command and runs it. */
#include "tools/cli/console.h"
#include "tools/parsec-prof/commands.h"

#include <string.h>

#define PROGRAM "parsec-prof"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", command_run},       {"report", command_report}, {"diff", command_diff},
    {"export", command_export}, {"refine", command_refine}, {"top", command_top},
    {"params", command_params},
};

static int run_command(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);
    return pp_usage_error(PROGRAM, "there is no command '%s'", argv[0]);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        pp_print_help(PROGRAM, stderr);
        return PP_EXIT_USAGE;
    }
    if (argc > 2 && !strcmp(argv[1], "help"))
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        return pp_print_help(PROGRAM, stdout);
    if (!strcmp(argv[1], "--version"))
        return pp_print_version(PROGRAM);
    return run_command(argc - 1, argv + 1);
}
