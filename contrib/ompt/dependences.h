/* From a task's `depend` list to its links. */
#ifndef PP_OMPT_DEPENDENCES_H
#define PP_OMPT_DEPENDENCES_H

#include "contrib/ompt/threads.h"

/* Records the spawn of the task that has just been created, and the links that its list comes to:
 * now, or in the next callback. */
void dependences_spawn(thread_t *thread, uint64_t word);

/* Gets the list of a wait into the frame's `awaited`, now or in the next callback. */
void dependences_await(thread_t *thread);

/* The first, for a task whose list is that of the wait before it. */
void dependences_spawn_awaited(thread_t *thread, uint64_t word);

#endif
