/* Wraps the start and the end of MPI. The trace stays open until exit(), for the other backends. */
#include "mca/backends/common/backend.h"
#include "mca/backends/common/call_sites.h"
#include "mca/backends/mpi/messages.h"
#include "mca/backends/mpi/wrapper.h"
#include "parsec_prof/config/registry.h"
#include "parsec_prof/format/meta.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum { MODE_AUTO, MODE_ON, MODE_CLOCKS, MODE_OFF } backend_mode_t;

static MPI_Comm team; /* NULL if there is none */

static backend_mode_t backend_mode(void)
{
    return pp_backend_param_is("profile_mpi", "on")       ? MODE_ON
           : pp_backend_param_is("profile_mpi", "clocks") ? MODE_CLOCKS
           : pp_backend_param_is("profile_mpi", "off")    ? MODE_OFF
                                                          : MODE_AUTO;
}

static void synchronise(void)
{
    if (team && !mpi_synchronise(team)) {
        parsec_prof_warn("MPI failed while clocks were compared; times may not agree across ranks");
        PP_MISSED_ONCE("The ranks' clocks were not compared, as MPI failed.");
        team = NULL;
    }
}

/* A program that is linked with us should not pay for a run in which nothing is recorded. */
static bool may_record(void)
{
    for (const char *const *name =
             (const char *const[]){"profile_filename", "pins", "mca_pins", NULL};
         *name; name++)
        if (parsec_prof_param_get(*name, NULL, 0) > 0)
            return true;
    return parsec_prof_is_on();
}

/* Returns whether this rank has looked for others. */
static bool form_team(int rank, int size)
{
    bool takes_all = pp_backend_param_is("profile_mpi_sync", "all");
    if (size == 1 || pp_backend_param_is("profile_mpi_sync", "none") ||
        (!takes_all && !may_record()))
        return false;
    MPI_Comm found = MPI_COMM_NULL;
    if (!takes_all)
        found = mpi_form_team(rank, size);
    else if (REAL(Comm_dup)(MPI_COMM_WORLD, &found) != MPI_SUCCESS)
        return true;
    team = found == MPI_COMM_NULL ? NULL : found;
    if (team)
        REAL(Comm_set_errhandler)(team, MPI_ERRORS_RETURN);
    return true;
}

static void stop_in_child(void)
{
    pp_store_relaxed(&mpi_is_on, false);
    team = NULL;
}

/* The search for large counts waits until now, as the program may load code at any time. */
static void close_world(MPI_Session session)
{
    if (pp_load_relaxed(&mpi_is_on) && mpi_may_use_large_counts())
        PP_MISSED_ONCE("MPI calls with large counts, such as MPI_Send_c, were not recorded, so "
                       "messages may be linked wrongly.");
    mpi_lock();
    if (!mpi_world_close(session))
        pp_store_relaxed(&mpi_is_on, false);
    mpi_unlock();
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF, newest first, so this runs after the
 * program's own callbacks. Those may communicate: waiting for all ranks earlier could deadlock. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    bool was_inside = mpi_is_inside;
    mpi_is_inside = true;
    close_world(NULL);
    synchronise();
    if (team)
        REAL(Comm_free)(&team);
    team = NULL;
    mpi_is_inside = was_inside;
    return MPI_SUCCESS;
}

static int copy_nothing(MPI_Comm comm, int key, void *state, void *value, void *copy,
                        int *is_copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *is_copied = 0;
    return MPI_SUCCESS;
}

/* Whether the process has a PaRSEC that was built to trace, with the drop-in for its recorder. Such
 * a PaRSEC records its messages itself. */
static bool has_traced_parsec(void)
{
    static const char call[] = "parsec_profiling_init";
    Dl_info runtime;
    void *init = dlsym(RTLD_DEFAULT, "parsec_init");
    void *library =
        init && dladdr(init, &runtime) ? dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return false;
    void *own = dlsym(library, call);
    dlclose(library);
    return own && own != dlsym(RTLD_DEFAULT, call);
}

/* Returns whether the backend has anything to do, now that MPI has started in this way. */
static bool open_world(MPI_Session session)
{
    backend_mode_t mode = backend_mode();
    if (mode == MODE_OFF)
        return false;
    if (!mpi_find_library()) {
        parsec_prof_warn("MPI calls are not traced: the program's MPI is not Open MPI");
        if (mode != MODE_CLOCKS)
            PP_MISSED_ONCE("MPI calls were not recorded, as the program's MPI is not Open MPI.");
        return false;
    }
    mpi_lock();
    bool is_open = mpi_world_open(session);
    mpi_unlock();
    if (!is_open)
        mpi_lacks_memory();
    return is_open;
}

static void start_recording(int rank, int size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* threads may open sessions at once */
    static bool has_started;
    pthread_mutex_lock(&lock);
    if (!has_started) {
        if (parsec_prof_rank() != rank || (size > 1 && !getenv("OMPI_COMM_WORLD_SIZE")))
            parsec_prof_set_rank(rank, size, NULL);
        pp_backend_start();
        pthread_atfork(NULL, NULL, stop_in_child);
    }
    has_started = true;
    pthread_mutex_unlock(&lock);
    backend_mode_t mode = backend_mode();
    bool records_calls = mode == MODE_ON || (mode == MODE_AUTO && !has_traced_parsec());
    pp_store_relaxed(&mpi_is_on, parsec_prof_is_on() && records_calls);
}

/* A call of MPI_Init, which begins before the trace can. */
typedef struct {
    pp_lazy_type_t *kind;
    mpi_caller_t caller;
    uint64_t begin;
} startup_t;

#define LIFE_KIND(name, trait)                                                                     \
    KIND_WITH(name, RUNTIME, "site{string}",                                                       \
              BLOCKING | PARSEC_PROF_TYPE_##trait | PARSEC_PROF_KIND_ALL_TO_ALL)

/* To name the site reads the program's debug information, so later sites are named quickly. It
 * must record no span of its own, which the begin could not precede. */
static parsec_prof_span_t begin_startup(const startup_t *startup)
{
    if (!pp_load_relaxed(&mpi_is_on))
        return (parsec_prof_span_t){0};
    char name[PP_PLACE_SIZE];
    bool is_named = pp_place_name(mpi_program_address(startup->caller), startup->kind->name, name);
    parsec_prof_string_t site = is_named ? parsec_prof_string(name) : 0;
    site = site < 0 ? 0 : site;
    return mpi_begin_at(startup->kind, &site, startup->begin);
}

/* Behind another tool this can run twice, for its PMPI_Init and for the program's MPI_Init. */
static int start(const startup_t *startup, int result)
{
    static bool has_run;
    if (result != MPI_SUCCESS || mpi_is_inside || has_run)
        return result;
    has_run = true;
    if (!open_world(NULL))
        return result;
    mpi_is_inside = true;
    int rank = 0, size = 1, level = MPI_THREAD_MULTIPLE;
    REAL(Query_thread)(&level);
    pp_store_relaxed(&mpi_has_threads, level == MPI_THREAD_MULTIPLE || pp_load_relaxed(&mpi_is_on));
    REAL(Comm_rank)(MPI_COMM_WORLD, &rank);
    REAL(Comm_size)(MPI_COMM_WORLD, &size);
    /* First, since ranks take very different times to open a trace on a shared file system. */
    bool has_searched = form_team(rank, size);
    /* The margin is for the error in converting that time, before the clock's rate is well known.
     */
    parsec_prof_set_start(startup->begin - (parsec_prof_now() - startup->begin) / 1024);
    start_recording(rank, size);
    parsec_prof_set_start(0);
    parsec_prof_span_t span = begin_startup(startup);
    if (has_searched && !team)
        mpi_synchronise_alone();
    synchronise();
    int key;
    if (REAL(Comm_create_keyval)(copy_nothing, at_finalize, &key, NULL) == MPI_SUCCESS)
        REAL(Comm_set_attr)(MPI_COMM_SELF, key, NULL);
    return mpi_end(span, NULL, result);
}

WRAPPER(Init, (int *argc, char ***argv), (argc, argv))
{
    startup_t startup = {LIFE_KIND(Init, STARTUP), mpi_caller, parsec_prof_now()};
    return start(&startup, next(argc, argv));
}

WRAPPER(Init_thread, (int *argc, char ***argv, int required, int *provided),
        (argc, argv, required, provided))
{
    startup_t startup = {LIFE_KIND(Init_thread, STARTUP), mpi_caller, parsec_prof_now()};
    return start(&startup, next(argc, argv, required, provided));
}

/* A session is not collective, so clocks cannot be compared here. */
WRAPPER(Session_init, (MPI_Info info, MPI_Errhandler handler, MPI_Session *session),
        (info, handler, session))
{
    if (mpi_is_inside)
        return next(info, handler, session);
    pp_store_relaxed(&mpi_has_threads, true);
    int result = INSIDE(next(info, handler, session)), rank = 0, size = 1;
    MPI_Group world;
    if (result != MPI_SUCCESS || !open_world(*session) ||
        REAL(Group_from_session_pset)(*session, "mpi://WORLD", &world) != MPI_SUCCESS)
        return result;
    REAL(Group_rank)(world, &rank);
    REAL(Group_size)(world, &size);
    REAL(Group_free)(&world);
    start_recording(rank, size);
    return result;
}

WRAPPER(Session_finalize, (MPI_Session * session), (session))
{
    if (session && *session)
        close_world(*session);
    return next(session);
}

/* It has no handle that another tool could change, so its span is around that tool's call. */
static int finalize(int (*next)(void))
{
    static bool has_begun;
    if (!mpi_is_traced() || has_begun)
        return next();
    has_begun = true;
    pp_lazy_type_t *kind = LIFE_KIND(Finalize, SHUTDOWN);
    parsec_prof_string_t site = mpi_name_site(kind);
    parsec_prof_span_t span = mpi_begin_with(kind, &site);
    mpi_is_inside = false; /* for the program's callbacks */
    int result = mpi_end(span, NULL, next());
    if (result == MPI_SUCCESS)
        parsec_prof_add_information(PP_SHUT_DOWN_KEY, kind->name);
    return result;
}

int MPI_Finalize(void)
{
    NOTE_CALLER;
    return finalize(ROUTE(Finalize).next);
}

int PMPI_Finalize(void)
{
    NOTE_CALLER;
    return finalize(REAL(Finalize));
}

/* The standard suggests these three levels, and leaves all others to each tool. */
static void control(int level)
{
    enum { PAUSE, RESUME, FLUSH };
    if (level < PAUSE || level > FLUSH || backend_mode() >= MODE_CLOCKS)
        return;
    if (level == PAUSE)
        parsec_prof_pause();
    else if (level == RESUME)
        parsec_prof_resume();
    else
        parsec_prof_flush();
}

/* Some tools take further arguments, such as a region's name. The first few words are passed on,
 * whether or not the caller gave them: they come from registers, which are always there to read. */
int MPI_Pcontrol(const int level, ...)
{
    void *words[5];
    va_list arguments;
    va_start(arguments, level);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(arguments, void *);
    va_end(arguments);
    control(level);
    __typeof__(&PMPI_Pcontrol) next = ROUTE(Pcontrol).next;
    return next(level, words[0], words[1], words[2], words[3], words[4]);
}

int PMPI_Pcontrol(const int level, ...)
{
    control(level);
    return REAL(Pcontrol)(level);
}

/* Lets `parsec-prof run` print its summary while the job still lives. */
static void ask_for_summary(void)
{
    enum { STEP_US = 20000, MAX_STEPS = 500 };
    const char *listener = secure_getenv(PP_RUN_LISTENER),
               *registry = secure_getenv(PP_RUN_REGISTRY);
    pid_t pid = listener ? (pid_t)strtol(listener, NULL, 10) : 0;
    if (pid <= 0 || !registry || getpgid(pid) != getpgrp() ||
        sigqueue(pid, SIGCHLD, (union sigval){0}) != 0)
        return;
    char summarising[PATH_MAX];
    snprintf(summarising, sizeof summarising, "%.*s" PP_RUN_SUMMARISING,
             (int)(basename(registry) - registry - 1), registry);
    for (int i = 0;
         i < MAX_STEPS && (access(registry, F_OK) == 0 || access(summarising, F_OK) == 0); i++)
        usleep(STEP_US);
}

/* The span never ends, so that the trace shows where the job did. */
WRAPPER(Abort, (MPI_Comm comm, int code), (comm, code))
{
    if (mpi_is_traced()) {
        pp_lazy_type_t *kind = KIND_WITH(Abort, RUNTIME, "code{int32_t};site{string}", BLOCKING);
        mpi_begin_with(kind, (int32_t[]){code, mpi_name_site(kind)});
        parsec_prof_flush();
    }
    ask_for_summary();
    return next(comm, code);
}
