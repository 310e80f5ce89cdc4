/* A lane is one I/O thread, and what it packs and deflates with. Each ring belongs to one lane for
 * good; the lanes share the file. */
#ifndef PP_WRITER_LANE_H
#define PP_WRITER_LANE_H

#include "parsec_prof/format/codec.h"
#include "parsec_prof/writer/log.h"
#include "parsec_prof/writer/ring.h"

#include <pthread.h>

struct pp_lane {
    pp_writer_t *writer;
    unsigned number;
    unsigned nb_rings; /* under PP_LOCK_DEFINITIONS */

    /* Under `draining`: */
    pthread_mutex_t draining;
    pp_packer_t *packer;
    uint8_t *body;
    pp_deflater_t *deflater; /* NULL if compression is off */
    uint8_t *deflated;
    uint64_t calm; /* the monotonic time at which deflating resumes */
    bool closed;

    /* Between its thread and the others: */
    pthread_t thread;
    bool hurry;
    uint32_t bell;
    unsigned queued;  /* threads that wait for `draining` */
    unsigned backlog; /* the most sealed chunks that a ring had, since its thread last looked */
    unsigned crowd;   /* if writers are on all the CPUs that its thread may use, how many; else 0 */
    uint64_t cpu_time;
};

/* False without memory. Free it in either case. */
bool pp_lane_make(pp_lane_t *lane, pp_writer_t *writer, unsigned number);
void pp_lane_free(pp_lane_t *lane);

/* The lane for a new ring of the calling thread: of those on its NUMA node, the one with the
 * fewest. Needs PP_LOCK_DEFINITIONS. */
pp_lane_t *pp_lane_choose(pp_writer_t *writer);

/* Writes a block, deflated if that is wanted. The caller holds the lane's `draining`, or is the
 * writer's only user. */
bool pp_lane_write(pp_lane_t *lane, pp_block_t *block, const uint8_t *body);
/* The same for the log, from the cursor on. */
bool pp_lane_write_log(pp_lane_t *lane, pp_log_cursor_t *cursor, bool deflate);

#endif
