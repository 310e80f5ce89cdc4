/* Tells our names from PaRSEC's, and from slips of the finger. */
#include "parsec_prof/config/table.h"

#include <sys/param.h>

enum { MAX_NAME = 48 }; /* none of ours comes near */

/* Not NULL where the process is linked with PaRSEC. */
extern void *parsec_init(int cores, int *argc, char ***argv)
    __attribute__((weak, visibility("default")));

static const char *const of_modules[] = {"pins_papi_event", "pins_task_profiler_event",
                                         "profile_dot", NULL};
static const char *const shared_with_parsec[] = {"profile_filename", "mca_pins", NULL};
static const char *const parsec_lookalikes[] = {"profile_keys", "profile_buffer_pages",
                                                "profile_file_resize", "pins_papi", NULL};

static bool is_among(pp_slice_t name, const char *const *names)
{
    while (*names && !pp_slice_is(name, *names))
        names++;
    return *names != NULL;
}

bool pp_parsec_is_linked(void)
{
    return parsec_init != NULL;
}

bool pp_name_is_ours(pp_slice_t name)
{
    return pp_param_named(name) || pp_slice_starts(name, "pins_") || is_among(name, of_modules);
}

bool pp_name_is_only_ours(pp_slice_t name)
{
    if (!parsec_init)
        return pp_name_is_ours(name);
    return pp_param_named(name) && !is_among(name, shared_with_parsec);
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
 */
static size_t distance(const char *a, const char *b)
{
    unsigned char cost[MAX_NAME + 1][MAX_NAME + 1];
    size_t rows = strlen(a), columns = strlen(b);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i && j) {
                int gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(gap, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

/* Short names allow one slip and long ones two. A long name may also lack its ending. */
static bool resembles(const char *typed, const char *name)
{
    size_t length = strlen(typed);
    if (length >= strlen("profile_file") && strncmp(typed, name, length) == 0)
        return true;
    return distance(typed, name) <= (strlen(name) < 12 ? 1 : 2);
}

/* Undoes capitals, dashes, the environment's prefix, and `--mca name=value`. */
static bool normalize(pp_slice_t name, char *out)
{
    size_t length = 0;
    size_t start = pp_slice_starts(name, "PARSEC_MCA_") ? strlen("PARSEC_MCA_") : 0;
    for (size_t i = start; i < name.length && name.at[i] != '='; i++) {
        if (length == MAX_NAME)
            return false;
        char c = name.at[i];
        out[length++] = (char)(c == '-' ? '_' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    out[length] = '\0';
    return true;
}

const char *pp_name_meant(pp_slice_t name)
{
    char typed[MAX_NAME + 1];
    if (pp_param_named(name) || is_among(name, of_modules) || is_among(name, parsec_lookalikes) ||
        !normalize(name, typed))
        return NULL;
    for (size_t i = 0; pp_param_at(i); i++)
        if (resembles(typed, pp_param_at(i)->about.name))
            return pp_param_at(i)->about.name;
    for (size_t i = 0; of_modules[i]; i++)
        if (resembles(typed, of_modules[i]))
            return of_modules[i];
    return NULL;
}
