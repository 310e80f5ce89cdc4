/* The OpenMP backend's life and settings. This folder records OpenMP's constructs, and two others
 * tell it of them: mca/backends/ompt for LLVM's runtime, and mca/backends/gomp for GCC's. */
#ifndef PP_BACKENDS_OPENMP_BACKEND_H
#define PP_BACKENDS_OPENMP_BACKEND_H

#include "base/threads/thread.h"

#include <stddef.h>

typedef enum {
    TYPE_SERIAL,
    TYPE_FORK,
    TYPE_JOIN,
    TYPE_BARRIER,
    TYPE_TASKWAIT,
    TYPE_TASKGROUP,
    TYPE_DEPEND,
    TYPE_LOCK,
    TYPE_CRITICAL,
    TYPE_ORDERED,
    TYPE_FULFILL,
    NB_TYPES
} fixed_type_t;

/* Set by backend_start(), but for `is_exiting`. */
typedef struct {
    int types[NB_TYPES];
    size_t window; /* of a history */
    bool is_started, is_exiting, has_modules;
    bool has_spawns, has_dependences; /* these links are wanted */
} backend_t;

extern backend_t backend __attribute__((visibility("hidden")));

/* How many calls of dlclose() this thread is inside. */
extern PP_THREAD_LOCAL unsigned backend_nb_dlcloses;

/* Starts the backend unless another runtime has, and names the runtime in the trace. False if
 * nothing is to be recorded. */
bool backend_start(const char *runtime);

/* Says in a warning and in the trace that something was missed, unless *is_said shows that this has
 * been done. `format` makes one whole sentence. */
void backend_missed(bool *is_said, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

#endif
