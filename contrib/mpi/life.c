/* Wraps the start and the end of MPI. The trace stays open until exit(), for the other backends. */
#include "contrib/mpi/call.h"
#include "contrib/mpi/clocks.h"
#include "contrib/mpi/team.h"
#include "contrib/support/start.h"
#include "parsec_prof/config/roster.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static MPI_Comm team; /* NULL if there is none */

/* The index of the parameter's value among the words; the first is the default. */
static int choice_of(const char *parameter, const char *const *words)
{
    char value[16] = "";
    if (parsec_prof_param_get(parameter, value, sizeof value) <= 0)
        return 0;
    for (int i = 0; words[i]; i++)
        if (strcasecmp(value, words[i]) == 0)
            return i;
    return 0; /* the recorder warns of it */
}

static void synchronise(void)
{
    if (team && !mpi_synchronise(team)) {
        parsec_prof_warn("MPI failed while clocks were compared; times may not agree across ranks");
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
    enum { AUTO, ALL, NONE };
    int choice = choice_of("profile_mpi_sync", (const char *const[]){"auto", "all", "none", NULL});
    if (size == 1 || choice == NONE || (choice == AUTO && !may_record()))
        return false;
    MPI_Comm found = MPI_COMM_NULL;
    if (choice == AUTO)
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
    mpi_is_on = false;
    team = NULL;
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF, newest first, so this runs after the
 * program's own callbacks. Those may communicate: waiting for all ranks earlier could deadlock. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    mpi_is_on = false;
    synchronise();
    if (team)
        REAL(Comm_free)(&team);
    team = NULL;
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

static int start(int result)
{
    enum { AUTO, ON, CLOCKS, OFF };
    if (result != MPI_SUCCESS || mpi_is_inside)
        return result;
    int mode = choice_of("profile_mpi", (const char *const[]){"auto", "on", "clocks", "off", NULL});
    if (mode == OFF)
        return result;
    if (!mpi_find_library()) {
        parsec_prof_warn("MPI calls are not traced: the program's MPI is not Open MPI");
        return result;
    }
    mpi_is_inside = true;
    int rank = 0, size = 1;
    REAL(Comm_rank)(MPI_COMM_WORLD, &rank);
    REAL(Comm_size)(MPI_COMM_WORLD, &size);
    /* First, since ranks take very different times to open a trace on a shared file system. */
    bool has_searched = form_team(rank, size);
    if (parsec_prof_rank() != rank || (size > 1 && !getenv("OMPI_COMM_WORLD_SIZE")))
        parsec_prof_set_rank(rank, size, NULL);
    pp_backend_start();
    if (has_searched && !team)
        mpi_synchronise_alone();
    synchronise();
    int key;
    if (REAL(Comm_create_keyval)(copy_nothing, at_finalize, &key, NULL) == MPI_SUCCESS)
        REAL(Comm_set_attr)(MPI_COMM_SELF, key, NULL);
    pthread_atfork(NULL, NULL, stop_in_child);
    mpi_is_on = parsec_prof_is_on() && (mode == ON || (mode == AUTO && !has_traced_parsec()));
    mpi_is_inside = false;
    return result;
}

WRAPPER(Init, int *argc, char ***argv)
{
    return start(REAL(Init)(argc, argv));
}

WRAPPER(Init_thread, int *argc, char ***argv, int required, int *provided)
{
    return start(REAL(Init_thread)(argc, argv, required, provided));
}

WRAPPER(Finalize, void)
{
    if (!mpi_is_traced())
        return REAL(Finalize)();
    parsec_prof_span_t span = mpi_begin(KIND_WITH(Finalize, RUNTIME, NULL), NULL);
    mpi_is_inside = false; /* for the program's callbacks */
    return mpi_end(span, NULL, REAL(Finalize)());
}

/* Lets `parsec-prof run` speak while the job still lives. */
static void ask_for_summary(void)
{
    enum { STEP_US = 20000, MAX_STEPS = 500 };
    const char *listener = secure_getenv(PP_RUN_LISTENER), *roster = secure_getenv(PP_RUN_ROSTER);
    pid_t pid = listener ? (pid_t)strtol(listener, NULL, 10) : 0;
    if (pid <= 0 || !roster || getpgid(pid) != getpgrp() ||
        sigqueue(pid, SIGCHLD, (union sigval){0}) != 0)
        return;
    char speaking[PATH_MAX];
    snprintf(speaking, sizeof speaking, "%.*s" PP_RUN_SPEAKING,
             (int)(basename(roster) - roster - 1), roster);
    for (int i = 0; i < MAX_STEPS && (access(roster, F_OK) == 0 || access(speaking, F_OK) == 0);
         i++)
        usleep(STEP_US);
}

/* The span never ends, so that the trace shows where the job did. */
WRAPPER(Abort, MPI_Comm comm, int code)
{
    if (mpi_is_traced()) {
        mpi_begin(KIND_WITH(Abort, RUNTIME, "code{int32_t}"), &code);
        parsec_prof_flush();
    }
    ask_for_summary();
    return REAL(Abort)(comm, code);
}
