/* Calls on a window or a file. Their spans name the communicator that it was made from. */
#ifndef PP_BACKENDS_MPI_OBJECTS_H
#define PP_BACKENDS_MPI_OBJECTS_H

#include "mca/backends/mpi/call.h"

/* Begins the span of a call that makes an object, and ends it. `handle` is NULL after a failure. */
parsec_prof_span_t mpi_begin_opening(pp_lazy_type_t *kind, MPI_Comm comm, uint64_t bytes);
int mpi_end_opening(parsec_prof_span_t span, const void *handle, MPI_Comm comm, int result);

/* `peer` is a rank of the object's communicator, or MPI_UNDEFINED. */
parsec_prof_span_t mpi_begin_on(pp_lazy_type_t *kind, const void *handle, int peer, uint64_t bytes);
/* The same, for the call that frees the object. */
parsec_prof_span_t mpi_begin_closing(pp_lazy_type_t *kind, const void *handle);

#define SPAN_WRAPPER(name, parameters, arguments, begin)                                           \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        parsec_prof_span_t span = begin;                                                           \
        return mpi_end(span, NULL, next(LIST arguments));                                          \
    }

/* The parameters must have `object`. */
#define CALL_ON(name, parameters, arguments, peer, bytes)                                          \
    SPAN_WRAPPER(name, parameters, arguments,                                                      \
                 mpi_begin_on(KIND(name, COMMUNICATION), object, peer, bytes))

#define CLOSING(name, type)                                                                        \
    SPAN_WRAPPER(name, (__typeof__(type) *object), (object),                                       \
                 mpi_begin_closing(KIND(name, COMMUNICATION), object ? *object : NULL))

/* The parameters must have `comm` and `made`. */
#define OPENING(name, parameters, arguments, bytes)                                                \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        parsec_prof_span_t span = mpi_begin_opening(KIND(name, COMMUNICATION), comm, bytes);       \
        int result = next(LIST arguments);                                                         \
        return mpi_end_opening(span, result == MPI_SUCCESS ? *made : NULL, comm, result);          \
    }

#endif
