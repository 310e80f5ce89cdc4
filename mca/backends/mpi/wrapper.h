/* What every wrapper of an MPI call needs, and what MPI's start and end do besides. */
#ifndef PP_BACKENDS_MPI_WRAPPER_H
#define PP_BACKENDS_MPI_WRAPPER_H

#include "base/threads/atomic.h"
#include "base/threads/thread.h"
#include "mca/backends/common/backend.h"
#include "parsec_prof/hooks/shared.h"

#include <mpi.h>
#include <parsec_prof.h>
#include <stdbool.h>

/* ---- library.c: the MPI library that the program has loaded; we never link or load it ---- */

/* Open MPI's predefined handles are addresses in the library. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)mpi_handles.global)

typedef struct {
    void *ompi_mpi_comm_world, *ompi_mpi_comm_self, *ompi_mpi_comm_null, *ompi_mpi_byte;
    void *ompi_mpi_datatype_null, *ompi_mpi_info_null, *ompi_mpi_errors_return, *ompi_request_null;
    void *ompi_mpi_group_null;
    void *ompi_request_empty; /* it stands for every operation that was complete at once */
} mpi_handles_t;

extern mpi_handles_t mpi_handles;

/* Whether Open MPI is loaded. If so, its handles can be used from now on. */
bool mpi_find_library(void);

/* Whether a path is that of the library, of one of its bindings, or of a component. */
bool mpi_is_library_file(const char *path);

/* The library's PMPI_X; or its MPI_X, where it has no more; or its extension PMPIX_X, as Open MPI 4
 * calls some of MPI 4's. Never NULL: without any of them, it is a function that fails. */
void *mpi_find_function(const char *pmpi_name, void **cache);

/* Relaxed: every thread finds the same address. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *cache;                                                                        \
        void *address = __atomic_load_n(&cache, __ATOMIC_RELAXED);                                 \
        (__typeof__(&PMPI_##name))(address ? address : mpi_find_function("PMPI_" #name, &cache));  \
    })

/* Open MPI 4's header lacks these. A library that is built with it also serves Open MPI 5. */
typedef struct ompi_instance_t *MPI_Session;
int PMPI_Group_from_session_pset(MPI_Session session, const char *pset_name, MPI_Group *newgroup);

/* ---- callers.c: where the program made the call ---- */

typedef struct {
    const void *back;  /* the address that the call returns to */
    const char *stack; /* the stack pointer there */
} mpi_caller_t;

/* Each MPI_X and PMPI_X sets it, so any further call of MPI may change it. */
extern PP_THREAD_LOCAL mpi_caller_t mpi_caller;
#define NOTE_CALLER                                                                                \
    (mpi_caller = (mpi_caller_t){__builtin_return_address(0), __builtin_dwarf_cfa()})

/* The return address in the program's own code, above MPI's bindings and any other PMPI tool. */
const void *mpi_program_address(mpi_caller_t caller);

/* Sets mpi_site from mpi_caller, and returns it. The first time for a site, it records a span. */
parsec_prof_string_t mpi_name_site(const pp_lazy_type_t *kind);
extern PP_THREAD_LOCAL parsec_prof_string_t mpi_site;

/* ---- wrapper.c ---- */

/* Defines MPI_X and PMPI_X. Open MPI's Fortran bindings call the second, and so do other PMPI
 * tools, so both kinds of caller are traced with no code of their own. */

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

/* Opens the definition of a wrapper, whose body passes the call on to `next`. It declares the
 * functions too, as the header of Open MPI 4 lacks some that the program's library may have. */
#define WRAPPER(name, parameters, arguments)                                                       \
    OMPI_DECLSPEC int MPI_##name(LIST parameters), PMPI_##name(LIST parameters);                   \
    static int trace_##name(__typeof__(&PMPI_##name) next, LIST parameters);                       \
    int PMPI_##name(LIST parameters)                                                               \
    {                                                                                              \
        NOTE_CALLER;                                                                               \
        return trace_##name(REAL(name), LIST arguments);                                           \
    }                                                                                              \
    int MPI_##name(LIST parameters)                                                                \
    {                                                                                              \
        mpi_route_t route = ROUTE(name);                                                           \
        if (pp_unlikely(mpi_is_inside))                                                            \
            mpi_note_nested_call(__builtin_return_address(0));                                     \
        NOTE_CALLER;                                                                               \
        __typeof__(&PMPI_##name) next = route.next;                                                \
        return route.comes_back ? next(LIST arguments) : trace_##name(next, LIST arguments);       \
    }                                                                                              \
    static int trace_##name(__typeof__(&PMPI_##name) next, LIST parameters)

/* ---- call.c: the span of one MPI call ---- */

enum { MPI_NO_PEER = -1, MPI_ANY_PEER = -2 };

/* `peer` is a rank of MPI_COMM_WORLD, or one of the two above. */
typedef struct {
    int32_t peer, tag;
    uint64_t communicator, bytes;
} mpi_envelope_t;

/* The payload of most calls. */
typedef struct {
    mpi_envelope_t envelope;
    parsec_prof_string_t site;
    int32_t padding;
} mpi_call_t;

/* The payload of a call that is given requests. */
typedef struct {
    int32_t requests, peer;
    uint64_t communicator;
    parsec_prof_string_t site;
    int32_t padding;
} mpi_requests_t;

#define MPI_ENVELOPE_FIELDS "peer{int32_t};tag{int32_t};communicator{uint64_t};bytes{uint64_t}"
#define MPI_CALL_FIELDS MPI_ENVELOPE_FIELDS ";site{string}"
#define MPI_REQUESTS_FIELDS "requests{int32_t};peer{int32_t};communicator{uint64_t};site{string}"

enum {
    BLOCKING = PARSEC_PROF_TYPE_CALL,
    NONBLOCKING = PARSEC_PROF_TYPE_CALL | PARSEC_PROF_TYPE_NONBLOCKING,
    COMPLETING = PARSEC_PROF_TYPE_CALL | PARSEC_PROF_TYPE_COMPLETES
};

#define KIND_WITH(name, role, fields, traits)                                                      \
    __extension__({                                                                                \
        static pp_lazy_type_t lazy = {"MPI_" #name, PARSEC_PROF_ROLE_##role, fields, 0, traits};   \
        &lazy;                                                                                     \
    })
#define KIND(name, traits) KIND_WITH(name, COMMUNICATION, MPI_CALL_FIELDS, traits)
#define REQUESTS_KIND(name, traits) KIND_WITH(name, COMMUNICATION, MPI_REQUESTS_FIELDS, traits)

/* Set from the first MPI_Init or MPI_Session_init until the last of their ends. */
extern bool mpi_is_on;

static inline bool mpi_is_traced(void)
{
    return pp_load_relaxed(&mpi_is_on) && !mpi_is_inside;
}

/* Between a begin and its end, mpi_is_inside is set. An end returns `result`. These two name the
 * call's site, and add it to the envelope. An end needs no envelope. */
parsec_prof_span_t mpi_begin(pp_lazy_type_t *kind, const mpi_envelope_t *envelope);
int mpi_end(parsec_prof_span_t span, const mpi_envelope_t *envelope, int result);

/* These take a whole payload. `time` is an earlier result of parsec_prof_now(). */
parsec_prof_span_t mpi_begin_with(pp_lazy_type_t *kind, const void *payload);
parsec_prof_span_t mpi_begin_at(pp_lazy_type_t *kind, const void *payload, uint64_t time);
int mpi_end_with(parsec_prof_span_t span, const void *payload, int result);

/* Whether a call that began at this time, and need not have blocked, seems to have done so. */
static inline bool mpi_has_waited_since(uint64_t time)
{
    enum { LONGEST_WITHOUT_WAIT_NS = 20000 };
    return parsec_prof_now() - time > LONGEST_WITHOUT_WAIT_NS;
}

/* Makes a traced call that has no span, with mpi_is_inside set. */
#define INSIDE(call)                                                                               \
    __extension__({                                                                                \
        mpi_is_inside = true;                                                                      \
        int result_inside = (call);                                                                \
        mpi_is_inside = false;                                                                     \
        result_inside;                                                                             \
    })

/* The size of `count` items. */
uint64_t mpi_bytes(int64_t count, MPI_Datatype type);

/* Whether threads may call MPI at the same time. If not, the program keeps them apart itself. */
extern bool mpi_has_threads;
extern pthread_mutex_t mpi_mutex;
extern PP_THREAD_LOCAL bool mpi_holds_mutex;

/* Guards the tables of communicators and requests. It is never held while a call can block, nor
 * while an event is recorded, which may wait for room in its ring. */
static inline void mpi_lock(void)
{
    if ((mpi_holds_mutex = pp_load_relaxed(&mpi_has_threads)))
        pthread_mutex_lock(&mpi_mutex);
}

static inline void mpi_unlock(void)
{
    if (mpi_holds_mutex)
        pthread_mutex_unlock(&mpi_mutex);
}

/* Warns and records, once, that links will be missing. */
void mpi_lacks_memory(void);

/* ---- polls.c: one span for a run of calls that ask whether something has happened ---- */

/* Whether the thread's last call was a poll that failed. */
extern PP_THREAD_LOCAL bool mpi_is_polling;

/* Call it before the poll. It names the site, and sets mpi_is_inside. After the poll, call
 * mpi_poll_fail(), mpi_poll_pass(), or mpi_poll_succeed() and mpi_poll_end(). */
void mpi_poll_enter(pp_lazy_type_t *kind);

/* Whether the run of this poll has had one that failed. */
bool mpi_poll_has_waited(void);

/* Returns whether the run has become long enough for a span. mpi_poll_show() then begins that. */
bool mpi_poll_fail(void);
void mpi_poll_show(const void *payload);

/* For a poll that had nothing to ask about: it neither starts a run nor ends one. */
void mpi_poll_pass(void);

/* Returns the run's span, which begins with this payload unless it has begun already. */
parsec_prof_span_t mpi_poll_succeed(const void *payload);
int mpi_poll_end(const void *payload, int result);

/* ---- team.c: finds the ranks that run with this library, and sends nothing to the others ---- */

/* Call it before the program has sent anything. Returns a communicator of those ranks, or
 * MPI_COMM_NULL for a rank that is alone. */
MPI_Comm mpi_form_team(int rank, int size);

/* ---- clocks.c: measures the ranks' clocks against that of the first ---- */

/* Collective. Returns whether MPI did its part. */
bool mpi_synchronise(MPI_Comm comm);

/* Records that this rank found no other to compare with, so that readers tell its clock apart. */
void mpi_synchronise_alone(void);

#endif
