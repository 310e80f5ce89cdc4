/* From a task's `depend` list to its links. */
#ifndef PP_BACKENDS_OPENMP_DEPENDENCES_H
#define PP_BACKENDS_OPENMP_DEPENDENCES_H

#include "mca/backends/openmp/threads.h"

/* These record the spawn of the task that has just been created, and the links that its list comes
 * to. The last is for a task whose list is the frame's `awaited`. */
void dependences_spawn_llvm(thread_t *thread, uint64_t word, const llvm_depend_list_t *list);
void dependences_spawn_gnu(thread_t *thread, uint64_t word, const gnu_depend_list_t *list);
void dependences_spawn_awaited(thread_t *thread, uint64_t word);

/* Copies the list of a wait into the frame's `awaited`. */
void dependences_await(frame_t *frame, const llvm_depend_list_t *list);

#endif
