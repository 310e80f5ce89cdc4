/* Finds out whether the times of all selected ranks can be compared, by joining the ranks that a
 * clock or a message connects into sets. */
#ifndef DBP_RUN_AXIS_H
#define DBP_RUN_AXIS_H

#include <parsec_prof/reader.h>
#include <stdbool.h>

typedef struct {
    uint32_t *parents; /* for each rank's index; a set's root is its own parent */
    size_t nb_sets;
} rank_sets_t;

/* Starts with the ranks that share a clock in one set. False without memory. */
bool dbp_rank_sets_open(rank_sets_t *sets, const dbp_run_t *run);
void dbp_rank_sets_join(rank_sets_t *sets, uint32_t first, uint32_t second);
void dbp_rank_sets_close(rank_sets_t *sets);

/* Sets the axis that the clocks give before any alignment. Returns 0 or -ENOMEM. */
int dbp_axis_of_clocks(dbp_run_t *run);

#endif
