/* From a task's `depend` list to its links. */
#ifndef PP_OMPT_DEPENDENCES_H
#define PP_OMPT_DEPENDENCES_H

#include "contrib/ompt/threads.h"

/* Gets the list of the task that has just been created, now or in the next callback, and records
 * its links. A word of 0 stands for a wait, whose list goes to the frame's `awaited`. */
void dependences_take(thread_t *thread, uint64_t word);

/* Adds a child of the running task to its history, and records the links to it. */
void dependences_link(thread_t *thread, uint64_t word, accesses_t *accesses);

#endif
