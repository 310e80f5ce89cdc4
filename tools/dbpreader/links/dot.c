/* Reads PaRSEC's task graphs. A node is in the file of the rank that ran it, and its tooltip names
 * the task. Edges use node names from any file, so the two are joined by sorting. */
#include "tools/dbpreader/links/dot_tokens.h"
#include "tools/dbpreader/links/links.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { DOT_MEMORY = 4 << 20, NAME_WORDS = 2, MALFORMED = 1 };

/* Two hashes, of 96 bits in all, stand for a name. */
typedef struct {
    int64_t words[NAME_WORDS];
} name_t;

enum { NODE_TASK, NODE_DATA, NODE_UNFINISHED };

typedef struct {
    name_t name;
    int64_t kind, rank; /* only the first kind of a name counts */
    dbp_task_t task;
} node_t;

typedef struct {
    name_t sought;
    int64_t rank; /* of its file */
    name_t other;
    dbp_task_t from; /* once it is found */
} edge_t;

typedef struct {
    dbp_run_t *run;
    pp_sorter_t *nodes, *by_source, *by_target;
    pp_map_t files; /* those that were read, by device and inode */
    dot_tokens_t tokens;
    int32_t rank;
    uint64_t nb_tasks;
    bool was_cut_off; /* the rank of the file did not finish; only then are the next two used */
    unfinished_t unfinished;
    char last_name[sizeof(((dot_tokens_t *)NULL)->text)];
} graph_t;

static const dbp_task_t no_task = {.row = -1, .time = -1, .rank = -1, .taskpool = -1, .type = -1};

static name_t name_of(const char *text, size_t length)
{
    uint64_t second = crc32_z(0, (const Bytef *)text, length);
    return (name_t){{(int64_t)pp_hash(text, length), (int64_t)second}};
}

/* "tpid=4:tcid=0:tcname=task:tid=12", where the name may have colons. */
static void read_tooltip(graph_t *graph, char *text, node_t *node)
{
    char *name = strstr(text, "name="), *id = NULL;
    for (char *at = name; at && (at = strstr(at, ":tid=")); at++)
        id = at;
    if (!id || strncmp(text, "tpid=", strlen("tpid=")) != 0)
        return;
    *id = '\0';
    node->kind = NODE_TASK;
    node->task.rank = graph->rank;
    node->task.taskpool = (int32_t)strtoull(text + strlen("tpid="), NULL, 10);
    node->task.id = strtoull(id + strlen(":tid="), NULL, 10);
    node->task.type = dbp_types_class(graph->run, name + strlen("name="));
    graph->nb_tasks++;
}

/* Reads any number of [key=value, ...]. `node` is NULL if they are not a node's. */
static int read_attributes(graph_t *graph, node_t *node)
{
    dot_tokens_t *tokens = &graph->tokens;
    for (; tokens->token == '['; dbp_dot_next_token(tokens)) {
        bool is_tooltip = false, is_value = false;
        while (dbp_dot_next_token(tokens) != ']') {
            if (tokens->token == DOT_END)
                return MALFORMED;
            if (tokens->token == DOT_NAME && is_value && is_tooltip && node)
                read_tooltip(graph, tokens->text, node);
            else if (tokens->token == DOT_NAME)
                is_tooltip = !is_value && strcmp(tokens->text, "tooltip") == 0;
            is_value = tokens->token == '=';
        }
    }
    return 0;
}

/* Takes a name and its ports. */
static name_t read_name(graph_t *graph)
{
    dot_tokens_t *tokens = &graph->tokens;
    name_t name = name_of(tokens->text, tokens->length);
    if (graph->was_cut_off)
        snprintf(graph->last_name, sizeof graph->last_name, "%s", tokens->text);
    while (dbp_dot_next_token(tokens) == ':')
        if (dbp_dot_next_token(tokens) != DOT_NAME)
            break;
    return name;
}

static int read_edges(graph_t *graph, name_t from)
{
    dot_tokens_t *tokens = &graph->tokens;
    while (tokens->token == DOT_EDGE) {
        if (dbp_dot_next_token(tokens) != DOT_NAME)
            return MALFORMED;
        edge_t edge;
        memset(&edge, 0, sizeof edge);
        edge.sought = from;
        edge.rank = graph->rank;
        edge.other = from = read_name(graph);
        if (graph->was_cut_off && !dbp_unfinished_add_target(&graph->unfinished, graph->last_name))
            return -ENOMEM;
        int status = pp_sorter_add(graph->by_source, &edge);
        if (status < 0)
            return status;
    }
    return read_attributes(graph, NULL);
}

static bool is_keyword(const dot_tokens_t *tokens, const char *word)
{
    return tokens->token == DOT_NAME && !tokens->is_quoted && strcasecmp(tokens->text, word) == 0;
}

/* Keywords, graph names and defaults pass as nodes without a task, which no edge names. */
static int read_statement(graph_t *graph)
{
    dot_tokens_t *tokens = &graph->tokens;
    node_t node = {
        .name = read_name(graph), .kind = NODE_DATA, .rank = graph->rank, .task = no_task};
    if (tokens->token == DOT_EDGE)
        return read_edges(graph, node.name);
    if (tokens->token != '[')
        return 0;
    int status = read_attributes(graph, &node);
    if (status != 0)
        return status;
    if (node.kind == NODE_TASK &&
        (node.task.type < 0 ||
         (graph->was_cut_off &&
          !dbp_unfinished_add_node(&graph->unfinished, graph->last_name, &node.task))))
        return -ENOMEM;
    return pp_sorter_add(graph->nodes, &node);
}

static int read_body(graph_t *graph)
{
    dot_tokens_t *tokens = &graph->tokens;
    int64_t depth = 0;
    bool was_opened = false;
    while (tokens->token != DOT_END) {
        if (tokens->token == DOT_NAME) {
            int status = read_statement(graph);
            if (status != 0)
                return status;
            continue;
        }
        if (tokens->token == DOT_EDGE || !tokens->token || !strchr("{};,=", tokens->token))
            return MALFORMED;
        was_opened |= tokens->token == '{';
        depth += (tokens->token == '{') - (tokens->token == '}');
        dbp_dot_next_token(tokens);
    }
    return was_opened && depth == 0 ? 0 : MALFORMED;
}

/* A task that cannot be identified gets an id of its own all the same, so that it counts as one. */
static dbp_task_t unknown_task(const name_t *name, int32_t rank)
{
    dbp_task_t task = no_task;
    task.id = (uint64_t)name->words[0];
    task.rank = rank;
    return task;
}

static int add_unfinished(graph_t *graph)
{
    for (size_t position = 0;;) {
        const char *name;
        node_t node = {.kind = NODE_UNFINISHED, .rank = graph->rank, .task = no_task};
        node.task.rank = graph->rank;
        int status = dbp_unfinished_next(&graph->unfinished, &position, &name, &node.task);
        if (status <= 0)
            return status;
        node.name = name_of(name, strlen(name));
        if (node.task.type < 0)
            node.task = unknown_task(&node.name, graph->rank);
        if ((status = pp_sorter_add(graph->nodes, &node)) < 0)
            return status;
    }
}

static bool was_cut_off(const dbp_run_t *run, int32_t rank)
{
    for (size_t i = 0; i < run->ranks.count; i++)
        if (run->ranks.items[i].node.rank == rank)
            return !run->ranks.items[i].finished;
    return false;
}

static int parse(graph_t *graph, const char *path)
{
    dot_tokens_t *tokens = &graph->tokens;
    dbp_run_t *run = graph->run;
    dbp_dot_first_token(tokens);
    if (tokens->token != DOT_END && !is_keyword(tokens, "digraph") &&
        !is_keyword(tokens, "strict") && !is_keyword(tokens, "graph"))
        return dbp_fail(run->options, -EBADMSG, "%s: it is not a DOT graph in UTF-8", path);
    graph->was_cut_off = was_cut_off(run, graph->rank);
    dbp_unfinished_start(&graph->unfinished, run);
    int status = read_body(graph);
    /* The graph of a killed run ends where its trace does. */
    if (graph->was_cut_off && status >= 0 && tokens->token == DOT_END)
        status = add_unfinished(graph);
    dbp_unfinished_free(&graph->unfinished);
    if (status == MALFORMED)
        status = dbp_problem_of_run(
            run, "%s, line %lld: the graph is %s; the edges before are used", path,
            (long long)tokens->line, tokens->token == DOT_END ? "cut short" : "malformed");
    return status < 0 ? dbp_fail_resource(run->options, status) : 0;
}

static int read_file(graph_t *graph, const char *path)
{
    const dbp_run_t *run = graph->run;
    struct stat file;
    size_t stem;
    bool is_new;
    if (stat(path, &file) != 0)
        return dbp_fail(run->options, -ENOENT, "%s: %s", path, strerror(errno));
    if (!pp_map_put(&graph->files, (uint64_t[]){file.st_dev, file.st_ino}, &is_new))
        return dbp_fail_resource(run->options, -ENOMEM);
    if (!is_new)
        return 0;
    graph->rank = dbp_path_rank(path, ".dot", &stem);
    if (graph->rank < 0 && run->files->count > 1)
        return dbp_fail(run->options, -EINVAL, "%s: its rank is unknown; name it NAME-RANK.dot",
                        path);
    graph->rank = graph->rank < 0 ? run->files->traces->identity.rank : graph->rank;
    graph->tokens.file = gzopen(path, "rbe");
    if (!graph->tokens.file)
        return dbp_fail(run->options, -EIO, "%s: %s", path, strerror(errno));
    int status = parse(graph, path);
    gzclose(graph->tokens.file);
    return status;
}

static int compare_names(const name_t *a, const name_t *b)
{
    size_t word = a->words[0] == b->words[0];
    return PP_COMPARE(a->words[word], b->words[word]);
}

static int pass_on(graph_t *graph, const pp_sorter_t *edges, const edge_t *edge,
                   const dbp_task_t *task)
{
    if (edges == graph->by_source)
        return pp_sorter_add(graph->by_target,
                             &(edge_t){edge->other, edge->rank, edge->sought, *task});
    dbp_link_t link = {.from = edge->from, .to = *task, .kind = PARSEC_PROF_LINK_DEPENDENCY};
    return dbp_links_add(graph->run->links, &link, SOURCE_TIMELESS);
}

/* Walks through the nodes in step with sorted edges. */
typedef struct {
    pp_sorter_t *nodes;
    const void *next;
    int status;   /* 1 while there is a next one */
    node_t first; /* of the name that was found last */
} lookup_t;

/* Ranks that each run a taskpool by themselves, as in DPLASMA's warm-up, all use the same names. So
 * an edge means the node of its own file if there is one. NULL if no file has one. */
static const node_t *find_node(lookup_t *lookup, const edge_t *edge)
{
    const node_t *node;
    for (; lookup->status > 0; lookup->status = pp_sorter_next(lookup->nodes, &lookup->next)) {
        node = lookup->next;
        int order = compare_names(&node->name, &edge->sought);
        if (order > 0)
            break;
        if (compare_names(&node->name, &lookup->first.name) != 0)
            lookup->first = *node;
        if (order == 0 && (node->kind != lookup->first.kind || node->rank > edge->rank))
            break;
        if (order == 0 && node->rank == edge->rank)
            return node;
    }
    return compare_names(&lookup->first.name, &edge->sought) == 0 ? &lookup->first : NULL;
}

/* An edge to a node that no file defines is kept, and one to a data node is not. */
static int resolve(graph_t *graph, pp_sorter_t *edges)
{
    const void *edge;
    lookup_t lookup = {.nodes = graph->nodes};
    pp_sorter_rewind(graph->nodes);
    lookup.status = pp_sorter_next(graph->nodes, &lookup.next);
    int status = 0;
    while (lookup.status >= 0 && status >= 0 && (status = pp_sorter_next(edges, &edge)) > 0) {
        const node_t *node = find_node(&lookup, edge);
        dbp_task_t task = node ? node->task : unknown_task(edge, -1);
        if (!node || node->kind != NODE_DATA)
            status = pass_on(graph, edges, edge, &task);
    }
    return lookup.status < 0 ? lookup.status : status;
}

static int read_all(graph_t *graph)
{
    const dbp_run_t *run = graph->run;
    int status = 0;
    for (size_t i = 0; i < run->inputs->graphs.count && status == 0; i++)
        status = read_file(graph, run->inputs->graphs.items[i]);
    if (status < 0)
        return status;
    if (!graph->nb_tasks)
        dbp_say(run->options, DBP_LEVEL_NOTE,
                "%s: no node has a tooltip that names its task, as %s",
                run->inputs->graphs.items[0], "tpid=1:tcid=0:tcname=GEMM:tid=7");
    if ((status = resolve(graph, graph->by_source)) == 0)
        status = resolve(graph, graph->by_target);
    return status < 0 ? dbp_fail_resource(run->options, status) : 0;
}

int dbp_dot_read(dbp_run_t *run)
{
    const char *folder = run->options->spill_folder;
    if (!run->inputs->graphs.count)
        return 0;
    graph_t graph = {.run = run,
                     .nodes = pp_sorter_new(sizeof(node_t), NAME_WORDS + 2, DOT_MEMORY, folder),
                     .by_source = pp_sorter_new(sizeof(edge_t), NAME_WORDS + 1, DOT_MEMORY, folder),
                     .by_target = pp_sorter_new(sizeof(edge_t), NAME_WORDS + 1, DOT_MEMORY, folder),
                     .files = PP_MAP(uint64_t[2], char)};
    int status = graph.nodes && graph.by_source && graph.by_target
                     ? read_all(&graph)
                     : dbp_fail_resource(run->options, -ENOMEM);
    pp_sorter_free(graph.nodes);
    pp_sorter_free(graph.by_source);
    pp_sorter_free(graph.by_target);
    pp_map_free(&graph.files);
    return status;
}
