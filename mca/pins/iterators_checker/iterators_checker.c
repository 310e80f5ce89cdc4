/* The iterators_checker module: reports tasks that broke the graph's order, ran twice or never ran.
 * It is for debugging a runtime: it keeps the whole graph, and hooks take turns. */
#include "base/containers/map.h"
#include "mca/common/output.h"
#include "mca/common/support.h"

#include <inttypes.h>
#include <parsec_prof/record.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct edge {
    struct node *from, *to;
    struct edge *next_in, *next_out;
} edge_t;

/* Moments are numbered from 1 in the order of the hooks; 0 means not yet. */
typedef struct node {
    parsec_prof_span_t task;
    int rank; /* -1 for this one */
    uint64_t began, ended;
    edge_t *in, *out;
    struct node *next; /* in the order in which they were met */
} node_t;

typedef struct {
    parsec_prof_span_t task;
    int64_t rank;
} identity_t;

/* Every task and dependency so far. */
typedef struct {
    pp_map_t latest; /* the latest node of each identity_t */
    node_t *first, *last;
    uint64_t nb_edges;
} graph_t;

/* NULL without memory. */
static node_t *graph_add(graph_t *graph, parsec_prof_span_t task, int rank)
{
    node_t *node = malloc(sizeof *node);
    if (!node)
        return NULL;
    *node = (node_t){.task = task, .rank = rank};
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    return node;
}

/* False without memory. */
static bool graph_connect(graph_t *graph, node_t *from, node_t *to)
{
    edge_t *edge = malloc(sizeof *edge);
    if (!edge)
        return false;
    *edge = (edge_t){.from = from, .to = to, .next_in = to->in, .next_out = from->out};
    to->in = from->out = edge;
    graph->nb_edges++;
    return true;
}

static void graph_free(graph_t *graph)
{
    pp_map_free(&graph->latest);
    for (node_t *node = graph->first, *next; node; node = next) {
        next = node->next;
        for (edge_t *edge = node->in, *next_edge; edge; edge = next_edge) {
            next_edge = edge->next_in;
            free(edge);
        }
        free(node);
    }
    *graph = (graph_t){0};
}

enum { EARLY, TWICE, NEVER_RAN, NEVER_ENDED, NB_FAULTS };
enum { MAX_SHOWN = 10, LOCAL = -1, NAME_SIZE = 256 };

typedef struct {
    const parsec_prof_module_api_t *api;
    int rank;
    pp_text_file_t *list;
    pthread_mutex_t lock;
    graph_t graph;
    pp_map_t taskpools; /* the moment at which each last began */
    uint64_t moment;
    uint64_t faults[NB_FAULTS];
    bool out_of_memory;
} checker_t;

#define NAME(checker, node) name_task((checker), (node), (char[NAME_SIZE]){0})

static const char *name_task(const checker_t *checker, const node_t *node, char *name)
{
    int used = snprintf(name, NAME_SIZE, "%.160s[%" PRIu64 "]",
                        PP_CLASS_NAME(checker->api, node->task.type), node->task.id);
    if (node->task.taskpool != PARSEC_PROF_NO_TASKPOOL)
        used +=
            snprintf(name + used, NAME_SIZE - used, " of taskpool %" PRIu32, node->task.taskpool);
    if (node->rank != LOCAL)
        snprintf(name + used, NAME_SIZE - used, " on rank %d", node->rank);
    return name;
}

static void report(checker_t *checker, int fault, const node_t *node, const node_t *other)
{
    static const char *const texts[NB_FAULTS] = {"began before the end of its predecessor ",
                                                 "ran twice", "never ran", "began but never ended"};
    if (checker->faults[fault]++ < MAX_SHOWN)
        checker->api->warn("iterators_checker: rank %d: %s %s%s", checker->rank,
                           NAME(checker, node), texts[fault], other ? NAME(checker, other) : "");
}

static void check_edge(checker_t *checker, const node_t *from, const node_t *to)
{
    if (from->rank == LOCAL && to->began && (!from->ended || from->ended > to->began))
        report(checker, EARLY, to, from);
}

/* An identity means a new task once its taskpool has begun again, or, if the earlier task has
 * ended, when it is created again. NULL without memory. */
static node_t *meet(checker_t *checker, parsec_prof_span_t task, int rank, bool created)
{
    rank = rank < 0 || rank == checker->rank ? LOCAL : rank;
    node_t **node = pp_map_put(&checker->graph.latest, &(identity_t){task, rank}, NULL);
    if (!node)
        return NULL;
    if (*node && (*node)->ended) {
        const uint64_t *began = pp_map_find(&checker->taskpools, &task.taskpool);
        if (created || (began && *began > (*node)->ended))
            *node = NULL;
    }
    if (!*node)
        *node = graph_add(&checker->graph, task, rank);
    return *node;
}

static bool on_task(checker_t *checker, const parsec_prof_hook_event_t *event)
{
    node_t *node =
        meet(checker, event->task->identity, LOCAL, event->hook == PARSEC_PROF_HOOK_CREATED);
    if (!node)
        return false;
    if (event->hook == PARSEC_PROF_HOOK_EXEC_BEGIN && node->began) {
        report(checker, TWICE, node, NULL);
    } else if (event->hook == PARSEC_PROF_HOOK_EXEC_BEGIN) {
        node->began = checker->moment;
        for (const edge_t *edge = node->in; edge; edge = edge->next_in)
            check_edge(checker, edge->from, node);
    } else if (event->hook == PARSEC_PROF_HOOK_EXEC_END && !node->ended) {
        node->ended = checker->moment;
    }
    return true;
}

static bool on_dependency(checker_t *checker, const parsec_prof_hook_event_t *event)
{
    node_t *from = meet(checker, event->from, event->from_rank, false);
    node_t *to = meet(checker, event->to, event->to_rank, false);
    if (!from || !to || !graph_connect(&checker->graph, from, to))
        return false;
    check_edge(checker, from, to);
    return true;
}

static bool on_taskpool(checker_t *checker, uint32_t taskpool)
{
    uint64_t *began = pp_map_put(&checker->taskpools, &taskpool, NULL);
    if (began)
        *began = checker->moment;
    return began;
}

/* False without memory. */
static bool on_event(checker_t *checker, const parsec_prof_hook_event_t *event)
{
    checker->moment++;
    if (event->hook == PARSEC_PROF_HOOK_DEPENDENCY)
        return on_dependency(checker, event);
    if (event->hook == PARSEC_PROF_HOOK_TASKPOOL_BEGIN)
        return on_taskpool(checker, event->taskpool);
    return on_task(checker, event);
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    checker_t *checker = state;
    pthread_mutex_lock(&checker->lock);
    if (!checker->out_of_memory && !on_event(checker, event)) {
        checker->out_of_memory = true;
        graph_free(&checker->graph);
        checker->api->warn("iterators_checker: the graph does not fit in memory; checking stops");
    }
    pthread_mutex_unlock(&checker->lock);
}

static void list_task(const checker_t *checker, const node_t *node)
{
    pp_text_file_print(checker->list, "%s\n", NAME(checker, node));
    for (const edge_t *edge = node->in; edge; edge = edge->next_in)
        pp_text_file_print(checker->list, "  after %s\n", NAME(checker, edge->from));
    for (const edge_t *edge = node->out; edge; edge = edge->next_out)
        pp_text_file_print(checker->list, "  before %s\n", NAME(checker, edge->to));
}

static void sum_up(checker_t *checker)
{
    uint64_t nb_tasks = 0;
    for (const node_t *node = checker->graph.first; node; node = node->next) {
        if (node->rank != LOCAL)
            continue;
        nb_tasks++;
        if (!node->ended)
            report(checker, node->began ? NEVER_ENDED : NEVER_RAN, node, NULL);
        if (checker->list)
            list_task(checker, node);
    }
    const uint64_t *faults = checker->faults;
    checker->api->warn("iterators_checker: rank %d: %" PRIu64 " tasks, %" PRIu64
                       " dependencies: %" PRIu64 " broken, %" PRIu64 " ran twice, %" PRIu64
                       " never ran, %" PRIu64 " never ended",
                       checker->rank, nb_tasks, checker->graph.nb_edges, faults[EARLY],
                       faults[TWICE], faults[NEVER_RAN], faults[NEVER_ENDED]);
}

static int init(const parsec_prof_module_api_t *api, void **state)
{
    checker_t *checker = *state = calloc(1, sizeof *checker);
    if (!checker)
        return pp_module_no_memory(api, "iterators_checker");
    int status = pp_text_file_open_param(api, "pins_iterators_checker_file", "txt", &checker->list);
    if (status < 0) {
        free(checker);
        return status;
    }
    checker->api = api;
    checker->graph.latest = PP_MAP(identity_t, node_t *);
    checker->taskpools = PP_MAP(uint32_t, uint64_t);
    checker->rank = api->rank();
    pthread_mutex_init(&checker->lock, NULL);
    return 0;
}

static void fini(void *state)
{
    checker_t *checker = state;
    if (!checker->out_of_memory)
        sum_up(checker);
    pp_text_file_close(checker->list);
    graph_free(&checker->graph);
    pp_map_free(&checker->taskpools);
    pthread_mutex_destroy(&checker->lock);
    free(checker);
}

static const parsec_prof_param_t params[] = {
    {"pins_iterators_checker_file", "",
     "List each task's predecessors and successors in NAME-RANK.txt. <app> is the program's name."},
    {0}};

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("iterators_checker"),
    .help = "Reports each task that began before a predecessor ended, ran twice or never ran.",
    .params = params,
    .hooks = PP_HOOK(EXEC_BEGIN) | PP_HOOK(EXEC_END) | PP_HOOK(CREATED) | PP_HOOK(READY) |
             PP_HOOK(DEPENDENCY) | PP_HOOK(TASKPOOL_BEGIN),
    .init = init,
    .fini = fini,
    .hook = hook};
