/* The `depend` lists that a program passes to libomp, seen on their way. OMPT has a callback for
 * them, which we never register: the code that fills its list corrupts the heap in many releases of
 * libomp, and costs more than working the links out. */
#ifndef PP_BACKENDS_OMPT_ENTRIES_H
#define PP_BACKENDS_OMPT_ENTRIES_H

#include "base/threads/thread.h"
#include "mca/backends/openmp/depend_list.h"

#define ENTRIES_MARKER "__kmpc_fork_call" /* libomp and its relatives define it */

typedef struct {
    llvm_depend_list_t list;
    const void *wait_caller; /* the return address of a wait for the list; NULL for a task */
    bool is_known; /* it is that of the task or wait that the runtime is about to report */
} passed_list_t;

extern PP_THREAD_LOCAL passed_list_t passed_list;

/* Our wrapper of the runtime's function with this name, or NULL. */
void *entries_wrapper(const char *name);

/* redirect.c: makes the objects that are loaded from now on call the wrappers, if this library is
 * behind the runtime in the order of symbols. */
void entries_redirect_later_objects(void);

#endif
