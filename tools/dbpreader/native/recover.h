/* Folds a .live file into its trace. Part of the dbpreader program, not of the library. */
#ifndef DBP_NATIVE_RECOVER_H
#define DBP_NATIVE_RECOVER_H

#include <stddef.h>

/* Writes the result to `output`, or with NULL appends to the trace and deletes the .live file.
 * Returns 0 if the run had finished, 1 if not, or a negative errno value. Unless it returns 0,
 * `message` says what was done or what went wrong. */
int dbp_native_recover(const char *path, const char *output, char *message, size_t size);

#endif
