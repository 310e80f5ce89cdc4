/* Records the edges of PaRSEC's task graph. When a task is complete, or its output arrives from
 * another rank, PaRSEC calls one function for each of its successors: parsec_release_dep_fct for
 * PTG, and dtd_release_dep_fct for DTD. It takes their addresses through the dynamic linker, so we
 * stand in front of them. An edge is recorded on the rank of its target. */
#include "mca/backends/common/backend.h"
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/config/launcher.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The commands of parsec_context_query(), which release 3.0 does not have. */
enum { QUERY_NODES = 0, QUERY_RANK = 1 };

/* Only `is_on` changes while PaRSEC's workers run. */
static struct {
    _Atomic bool is_on;
    void *context;
    int (*query)(void *context, int command, ...);
    int nb_ranks; /* of the job, or 0 if the launcher does not say */
} graph;

static void report_missing(const char *sentence)
{
    parsec_prof_warn("%s", sentence);
    parsec_prof_add_information(PP_MISSED_KEY, sentence);
}

static void report_unknown_parsec(void)
{
    report_missing("The dependencies between tasks are not recorded, as this PaRSEC's module "
                   "task_profiler is not like that of releases 3.0 to 4.x.");
}

/* Only a list of other known words turns the edges off; one with a slip in it does not. */
static bool is_wanted(void)
{
    char list[256], *rest;
    if (parsec_prof_param_get("pins_task_profiler_graph", list, sizeof list) <= 0)
        return true;
    for (char *word = list; (word = strtok_r(word, ", ", &rest)); word = NULL)
        if (fnmatch("@(none|created|ready|spawn|taskpool)", word, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
            return true;
    return false;
}

/* Without PaRSEC's task_profiler, the trace has no tasks to link. */
static bool has_tasks(void)
{
    const char *modules = getenv("PARSEC_MCA_mca_pins");
    char list[256];
    return (modules && strstr(modules, "task_profiler")) ||
           (parsec_prof_param_get("mca_pins", list, sizeof list) > 0 &&
            strstr(list, "task_profiler"));
}

void dropin_start_dependencies(void *context)
{
    graph.is_on = false;
    if (!has_tasks())
        return;
    bool is_known = dropin_identities_start();
    if (!is_wanted())
        return;
    graph.context = context;
    graph.query = pp_wrapped_function("parsec_context_query", "libparsec");
    graph.nb_ranks = pp_place_from_launchers().nb_ranks;
    graph.is_on = is_known;
    if (!graph.is_on)
        report_unknown_parsec();
}

/* Traces go by the ranks of MPI_COMM_WORLD, and PaRSEC may have been given another communicator. */
static bool has_world_ranks(int own_rank)
{
    int nb_ranks = graph.query ? graph.query(graph.context, QUERY_NODES) : 0;
    return own_rank == dropin.rank && (nb_ranks <= 0 || nb_ranks >= graph.nb_ranks);
}

static void record_edge(void *worker, const void *from, int from_rank, const void *to, int to_rank,
                        bool is_dtd)
{
    static atomic_flag has_reported_ranks = ATOMIC_FLAG_INIT;
    if (!graph.is_on || !parsec_profile_enabled || dropin.phase != DROPIN_STARTED)
        return;
    int own_rank = graph.query ? graph.query(graph.context, QUERY_RANK) : dropin.rank;
    if (to_rank != own_rank)
        return;
    if (from_rank != own_rank && !has_world_ranks(own_rank)) {
        if (!atomic_flag_test_and_set(&has_reported_ranks))
            report_missing("The dependencies between ranks are not recorded, as PaRSEC runs on "
                           "another communicator than MPI_COMM_WORLD.");
        return;
    }
    dropin_identity_t source, target;
    if (dropin_identify(worker, from, is_dtd, &source) &&
        dropin_identify(worker, to, is_dtd, &target))
        parsec_prof_link(dropin_native_stream(source.stream), PARSEC_PROF_LINK_DEPENDENCY,
                         source.span, from_rank == own_rank ? PARSEC_PROF_THIS_RANK : from_rank,
                         target.span, PARSEC_PROF_THIS_RANK, 0);
    else if (parsec_profile_enabled && atomic_exchange(&graph.is_on, false))
        report_unknown_parsec();
}

static dropin_release_fn *find_next(_Atomic(dropin_release_fn *) *next, const char *name)
{
    /* Relaxed: every thread finds the same function. */
    dropin_release_fn *function = atomic_load_explicit(next, memory_order_relaxed);
    if (!function) {
        function = (dropin_release_fn *)pp_wrapped_function(name, "libparsec");
        atomic_store_explicit(next, function, memory_order_relaxed);
    }
    return function;
}

/* The edge comes first, since the release lets another worker run the target and free it. */
#define DEFINE_RELEASE(name, is_dtd)                                                               \
    int name(void *worker, const void *to, const void *from, const void *dependency, void *data,   \
             int from_rank, int to_rank, void *a, void *b, void *c, void *d, void *e, void *f)     \
    {                                                                                              \
        static _Atomic(dropin_release_fn *) next;                                                  \
        record_edge(worker, from, from_rank, to, to_rank, is_dtd);                                 \
        return find_next(&next, #name)(worker, to, from, dependency, data, from_rank, to_rank, a,  \
                                       b, c, d, e, f);                                             \
    }

DEFINE_RELEASE(parsec_release_dep_fct, false)
DEFINE_RELEASE(dtd_release_dep_fct, true)
