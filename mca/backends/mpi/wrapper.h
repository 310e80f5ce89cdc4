/* Defines MPI_X and PMPI_X. Open MPI's Fortran bindings call the second, and so do other PMPI
 * tools, so both kinds of caller are traced with no code of their own. */
#ifndef PP_BACKENDS_MPI_WRAPPER_H
#define PP_BACKENDS_MPI_WRAPPER_H

#include "base/threads/atomic.h"
#include "base/threads/thread.h"
#include "mca/backends/mpi/library.h"

/* Where a call of MPI_X goes from here. */
typedef struct {
    void *next;
    bool comes_back; /* `next` is another tool's MPI_X, which calls our PMPI_X */
} mpi_route_t;

/* `caller` is an address in the code that made the call. */
mpi_route_t mpi_find_route(const char *pmpi_name, const void *caller, mpi_route_t *cache);

/* Use it in MPI_X itself. The acquire is for `comes_back`. */
#define ROUTE(name)                                                                                \
    __extension__({                                                                                \
        static mpi_route_t cache;                                                                  \
        void *cached = pp_load_acquire(&cache.next);                                               \
        pp_likely(cached) ? (mpi_route_t){cached, pp_load_relaxed(&cache.comes_back)}              \
                          : mpi_find_route("PMPI_" #name, __builtin_return_address(0), &cache);    \
    })

/* While it is set, this thread's calls are the library's own, or ours, and are passed through. */
extern PP_THREAD_LOCAL bool mpi_is_inside;

/* Says in the trace that a call is passed through for that reason, unless it is the library's. */
void mpi_note_nested_call(const void *caller);

/* Whether the library has MPI 4's calls with large counts, such as MPI_Send_c, and the program
 * refers to one. Open MPI 5 has none, and they have no wrappers. */
bool mpi_may_use_large_counts(void);

/* Takes the parentheses off a list. */
#define LIST(...) __VA_ARGS__

/* Opens the definition of a wrapper, whose body passes the call on to `next`. It declares the
 * functions too, as the header of Open MPI 4 lacks some that the program's library may have. */
#define WRAPPER(name, parameters, arguments)                                                       \
    OMPI_DECLSPEC int MPI_##name(LIST parameters), PMPI_##name(LIST parameters);                   \
    static int trace_##name(__typeof__(&PMPI_##name) next, LIST parameters);                       \
    int PMPI_##name(LIST parameters)                                                               \
    {                                                                                              \
        return trace_##name(REAL(name), LIST arguments);                                           \
    }                                                                                              \
    int MPI_##name(LIST parameters)                                                                \
    {                                                                                              \
        mpi_route_t route = ROUTE(name);                                                           \
        if (pp_unlikely(mpi_is_inside))                                                            \
            mpi_note_nested_call(__builtin_return_address(0));                                     \
        __typeof__(&PMPI_##name) next = route.next;                                                \
        return route.comes_back ? next(LIST arguments) : trace_##name(next, LIST arguments);       \
    }                                                                                              \
    static int trace_##name(__typeof__(&PMPI_##name) next, LIST parameters)

#endif
