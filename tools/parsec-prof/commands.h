/* The front end's commands. Each gets its own name as argv[0], and returns the exit code. */
#ifndef PARSEC_PROF_COMMANDS_H
#define PARSEC_PROF_COMMANDS_H

int command_run(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_export(int argc, char **argv);
int command_refine(int argc, char **argv);
int command_top(int argc, char **argv);
int command_params(int argc, char **argv);

#endif
