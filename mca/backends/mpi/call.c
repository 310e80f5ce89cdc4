/* Begins and ends the spans of calls. */
#include "mca/backends/mpi/wrapper.h"

#include "parsec_prof/host/message.h"

#include <dlfcn.h>
#include <stdatomic.h>

bool mpi_is_on;
PP_THREAD_LOCAL bool mpi_is_inside;

bool mpi_has_threads = true;
pthread_mutex_t mpi_mutex = PTHREAD_MUTEX_INITIALIZER;
PP_THREAD_LOCAL bool mpi_holds_mutex;

/* Links find a span by its id, so each thread counts its calls in a range of its own. */
static uint64_t enter(void)
{
    enum { THREAD_SHIFT = 40 };
    static uint64_t nb_threads;
    static PP_THREAD_LOCAL uint64_t next_id;
    if (pp_unlikely(!next_id))
        next_id = __atomic_fetch_add(&nb_threads, 1, __ATOMIC_RELAXED) << THREAD_SHIFT;
    mpi_is_inside = true;
    mpi_is_polling = false;
    return next_id++;
}

parsec_prof_span_t mpi_begin_with(pp_lazy_type_t *kind, const void *payload)
{
    return parsec_prof_begin(NULL, pp_lazy_type_key(kind), PARSEC_PROF_NO_TASKPOOL, enter(),
                             payload);
}

parsec_prof_span_t mpi_begin_at(pp_lazy_type_t *kind, const void *payload, uint64_t time)
{
    parsec_prof_span_t span = {enter(), pp_lazy_type_key(kind), PARSEC_PROF_NO_TASKPOOL};
    parsec_prof_begin_at(NULL, &span, time, payload);
    return span;
}

int mpi_end_with(parsec_prof_span_t span, const void *payload, int result)
{
    parsec_prof_end(NULL, span, payload);
    mpi_is_inside = false;
    return result;
}

parsec_prof_span_t mpi_begin(pp_lazy_type_t *kind, const mpi_envelope_t *envelope)
{
    return mpi_begin_with(kind, &(mpi_call_t){*envelope, .site = mpi_name_site(kind)});
}

int mpi_end(parsec_prof_span_t span, const mpi_envelope_t *envelope, int result)
{
    return mpi_end_with(span, envelope ? &(mpi_call_t){*envelope, .site = mpi_site} : NULL, result);
}

/* Open MPI's own code, such as that of MPI-IO, makes some calls by their public names. */
static bool is_in_library(const void *code)
{
    PP_KEEP_ERRNO;
    Dl_info info;
    return dladdr(code, &info) && info.dli_fname && mpi_is_library_file(info.dli_fname);
}

void mpi_note_nested_call(const void *caller)
{
    static bool is_noted;
    if (pp_load_relaxed(&is_noted) || !pp_load_relaxed(&mpi_is_on) || is_in_library(caller))
        return;
    pp_store_relaxed(&is_noted, true);
    PP_MISSED_ONCE("MPI calls inside another MPI call, as from a callback or after a jump out of "
                   "an error handler, were not recorded.");
}

uint64_t mpi_bytes(int64_t count, MPI_Datatype type)
{
    MPI_Count size = 0;
    /* A bad type is for the call itself to report. */
    if (count > 0 && type && type != MPI_DATATYPE_NULL)
        REAL(Type_size_x)(type, &size);
    return size > 0 ? (uint64_t)count * size : 0;
}

void mpi_lacks_memory(void)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_warned))
        parsec_prof_warn("out of memory: some MPI messages will not be linked");
    PP_MISSED_ONCE("Some MPI messages are not linked, as memory ran out.");
}
