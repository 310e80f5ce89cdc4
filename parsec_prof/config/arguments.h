/* `--mca NAME VALUE` on a command line. In a text, each argument ends with a zero byte. */
#ifndef PP_CONFIG_ARGUMENTS_H
#define PP_CONFIG_ARGUMENTS_H

#include "parsec_prof/config/buffer.h"

/* The arguments after the program's name and before the first `--`. */
pp_slice_t pp_arguments_options(pp_slice_t command_line);

/* The arguments from the first `--` on. */
pp_slice_t pp_arguments_after_options(pp_slice_t command_line);

/* Adds the arguments before the first `--` to a text, and then a `--`. */
void pp_arguments_add(pp_buffer_t *text, int argc, char *const *argv);

/* Visits the pairs in order. Each `--` starts the next command line. */
void pp_arguments_parse(pp_slice_t text, pp_pair_fn *visit, void *context);

/* Removes the pairs whose name `is_taken`, and returns the new count. */
int pp_arguments_remove(int argc, char **argv, bool (*is_taken)(pp_slice_t name));

#endif
