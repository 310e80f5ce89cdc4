/* Reads PaRSEC's task graphs. A node is in the file of the rank that ran it, and its tooltip names
 * the task. Edges use node names from any file, so the two are joined by sorting. */
#include "tools/dbpreader/links/dot_tokens.h"
#include "tools/dbpreader/links/links.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

enum { DOT_MEMORY = 4 << 20, NAME_WORDS = 2, MALFORMED = 1 };

/* Two hashes, of 96 bits in all, stand for a name. */
typedef struct {
    int64_t words[NAME_WORDS];
} name_t;

typedef struct {
    name_t name;
    int64_t is_data; /* it has no task's tooltip; this sorts it after a statement that has */
    dbp_task_t task;
} node_t;

typedef struct {
    name_t sought, other;
    dbp_task_t from; /* once it is found */
} edge_t;

typedef struct {
    dbp_run_t *run;
    pp_sorter_t *nodes, *by_source, *by_target;
    pp_map_t files; /* those that were read, by device and inode */
    dot_tokens_t tokens;
    int32_t rank;
    uint64_t nb_tasks;
} graph_t;

static const dbp_task_t no_task = {.row = -1, .time = -1, .rank = -1, .taskpool = -1, .type = -1};

static name_t name_of(const dot_tokens_t *tokens)
{
    uint64_t second = crc32_z(0, (const Bytef *)tokens->text, tokens->length);
    return (name_t){{(int64_t)pp_hash(tokens->text, tokens->length), (int64_t)second}};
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
    node->is_data = false;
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
    for (; tokens->token == '['; dbp_dot_next(tokens)) {
        bool is_tooltip = false, is_value = false;
        while (dbp_dot_next(tokens) != ']') {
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
static name_t read_name(dot_tokens_t *tokens)
{
    name_t name = name_of(tokens);
    while (dbp_dot_next(tokens) == ':')
        if (dbp_dot_next(tokens) != DOT_NAME)
            break;
    return name;
}

static int read_edges(graph_t *graph, name_t from)
{
    dot_tokens_t *tokens = &graph->tokens;
    while (tokens->token == DOT_EDGE) {
        if (dbp_dot_next(tokens) != DOT_NAME)
            return MALFORMED;
        edge_t edge;
        memset(&edge, 0, sizeof edge);
        edge.sought = from;
        edge.other = from = read_name(tokens);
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
    node_t node = {.name = read_name(tokens), .is_data = true, .task = no_task};
    if (tokens->token == DOT_EDGE)
        return read_edges(graph, node.name);
    if (tokens->token != '[')
        return 0;
    int status = read_attributes(graph, &node);
    return status != 0 ? status : pp_sorter_add(graph->nodes, &node);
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
        dbp_dot_next(tokens);
    }
    return was_opened && depth == 0 ? 0 : MALFORMED;
}

static int parse(graph_t *graph, const char *path)
{
    dot_tokens_t *tokens = &graph->tokens;
    dbp_run_t *run = graph->run;
    dbp_dot_start(tokens);
    if (tokens->token != DOT_END && !is_keyword(tokens, "digraph") &&
        !is_keyword(tokens, "strict") && !is_keyword(tokens, "graph"))
        return dbp_fail(run->options, -EBADMSG, "%s: it is not a DOT graph", path);
    int status = read_body(graph);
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
        return pp_sorter_add(graph->by_target, &(edge_t){edge->other, edge->sought, *task});
    dbp_link_t link = {.from = edge->from, .to = *task, .kind = PARSEC_PROF_LINK_DEPENDENCY};
    return dbp_links_add(graph->run->links, &link, SOURCE_TIMELESS);
}

/* An edge to a node that no file defines is kept, and one to a data node is not. */
static int resolve(graph_t *graph, pp_sorter_t *edges)
{
    const void *edge, *record;
    pp_sorter_rewind(graph->nodes);
    int has_node = pp_sorter_next(graph->nodes, &record), status = 0;
    while (has_node >= 0 && status >= 0 && (status = pp_sorter_next(edges, &edge)) > 0) {
        while (has_node > 0 && compare_names(record, edge) < 0)
            has_node = pp_sorter_next(graph->nodes, &record);
        const node_t *node = has_node > 0 && compare_names(record, edge) == 0 ? record : NULL;
        if (!node || !node->is_data)
            status = pass_on(graph, edges, edge, node ? &node->task : &no_task);
    }
    return has_node < 0 ? has_node : status;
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
                     .nodes = pp_sorter_new(sizeof(node_t), NAME_WORDS + 1, DOT_MEMORY, folder),
                     .by_source = pp_sorter_new(sizeof(edge_t), NAME_WORDS, DOT_MEMORY, folder),
                     .by_target = pp_sorter_new(sizeof(edge_t), NAME_WORDS, DOT_MEMORY, folder),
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
