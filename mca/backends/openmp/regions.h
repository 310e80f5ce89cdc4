/* Parallel regions, their implicit tasks, and the loops and sections in them. */
#ifndef PP_BACKENDS_OPENMP_REGIONS_H
#define PP_BACKENDS_OPENMP_REGIONS_H

#include "mca/backends/openmp/sites.h"
#include "mca/backends/openmp/threads.h"

/* The thread's task starts a team of at most `most_members`, and goes on at region_join(). */
region_t *region_fork(thread_t *thread, unsigned site_kind, const void *address,
                      unsigned most_members);
void region_join(thread_t *thread);

/* Around the implicit task of a team's member. The end does nothing if there is none. */
void region_begin_member(thread_t *thread, const region_t *region, unsigned team_size,
                         unsigned index);
void region_end_member(thread_t *thread);

/* Begins the implicit task of the calling thread, which is one of the program's, unless it is in a
 * task already. It ends like a member's. */
void region_begin_serial(void);

/* The member has reached the region's last barrier. A worker learns that this is over only when the
 * next region begins, so its implicit task has to end on arrival. */
void region_begin_last_barrier(frame_t *frame);

/* Begins the thread's share of a loop or of sections, which aside_end() of the frame's `work` ends.
 * `count` is NULL if it is not known. */
void region_begin_work(frame_t *frame, unsigned site_kind, const void *address,
                       const uint64_t *count);

#endif
