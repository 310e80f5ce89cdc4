/* The commands of dbpreader. Those that take a run return 0, or a negative errno value. */
#ifndef DBP_CLI_COMMANDS_H
#define DBP_CLI_COMMANDS_H

#include <parsec_prof/reader.h>
#include <stdbool.h>

int command_info(dbp_run_t *run, bool shows_all);

/* Returns the exit code. `output` is NULL for in place. */
int command_recover(int count, char *const *paths, const char *output);

/* Writes an item as one line: key=value words, or a JSON object. */
void print_item(const dbp_run_t *run, const dbp_item_t *item, bool as_json);

/* Writes a line in the same form that names the time axis, unless the ranks share a clock. */
void print_axis(const dbp_run_t *run, bool as_json);
/* When each program and each stream's thread came and went, where that is known. */
void print_lives(const dbp_run_t *run, bool as_json);

/* Writes a line in the same form for each thing that a rank missed. Returns how many it wrote. */
size_t print_missed(const dbp_run_t *run, bool as_json);

#endif
