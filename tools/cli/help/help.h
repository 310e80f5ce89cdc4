/* The --help of every program. The texts are the .txt files of this folder. */
#ifndef PP_TOOLS_CLI_HELP_HELP_H
#define PP_TOOLS_CLI_HELP_HELP_H

#include <stdio.h>

/* `command` is as the user types it, such as "parsec-prof run". Returns the exit code. */
int pp_print_help(const char *command, FILE *out);

#endif
