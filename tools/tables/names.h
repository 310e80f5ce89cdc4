/* Text and names in the forms that HDF5 and pandas take. */
#ifndef PP_TOOLS_TABLES_NAMES_H
#define PP_TOOLS_TABLES_NAMES_H

#include <parsec_prof/reader.h>

/* The most that text_put() makes of one byte. */
enum { TEXT_EXPANSION = 4 };

/* Fills `size` bytes with the text, then zeros. A byte that is zero or not UTF-8 becomes \xNN,
 * because pandas refuses a whole table over one. Returns the size that all the text needs, which
 * is `length` if nothing was escaped. What does not fit is cut between characters. */
size_t text_put(void *out, size_t size, const char *text, size_t length);

/* All of a pair's value, for free(). */
char *text_of_pair(const dbp_run_t *run, const dbp_information_t *pair);

/* Replaces names, which come from malloc(), by distinct ones that datasets and columns can have.
 * This is the renaming rule of docs/hdf5.md. Among equal names, the first stays. */
void names_make_usable(char **names, size_t count);

/* The second half of that rule alone: equal names are numbered. */
void names_make_distinct(char **names, size_t count);

/* Frees the names and their array. */
void names_free(char **names, size_t count);

#endif
