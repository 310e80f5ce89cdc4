/* The profile_dot module: writes the task graph as the run goes, in the form of PaRSEC's. A node is
 * a task that began, and its tooltip names its span; an edge is a dependency. */
#include "base/containers/hash.h"
#include "base/text/utf8.h"
#include "mca/common/output.h"
#include "mca/common/support.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 160, STEM_LENGTH = 64, PARAMETERS_SIZE = 256, MAX_GROWTH = 5 };

typedef struct {
    const parsec_prof_module_api_t *api;
    int rank;
    pthread_mutex_t lock;
    pp_text_file_t *file;
    /* Quoted texts of the node that is being written. */
    char label_name[MAX_GROWTH * PARSEC_PROF_MAX_NAME + 1];
    char class_name[MAX_GROWTH * PARSEC_PROF_MAX_NAME + 1];
    char parameters[MAX_GROWTH * PARAMETERS_SIZE];
} dot_t;

static bool is_plain(char letter, bool first)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           (!first && letter >= '0' && letter <= '9');
}

/* The same on every rank, and a DOT identifier. A class name that must be changed for that gets
 * its hash, which keeps it apart from others. */
static void name_node(const dot_t *dot, parsec_prof_span_t task, int rank, char name[NAME_SIZE])
{
    const char *class = PP_CLASS_NAME(dot->api, task.type);
    size_t used = 0;
    bool changed = false;
    for (const char *letter = class; *letter; letter++) {
        bool plain = is_plain(*letter, letter == class);
        changed |= !plain || used == STEM_LENGTH;
        if (used < STEM_LENGTH)
            name[used++] = plain ? *letter : '_';
    }
    if (changed)
        used +=
            snprintf(name + used, NAME_SIZE - used, "_%08" PRIx32, (uint32_t)pp_hash_text(class));
    snprintf(name + used, NAME_SIZE - used, "_%" PRIu32 "_%" PRIu64 "_r%d", task.taskpool, task.id,
             rank < 0 ? dot->rank : rank);
}

/* For the inside of a DOT string, which Graphviz reads as UTF-8. A control character or a stray
 * byte becomes `escape` and two hexadecimal digits, at most MAX_GROWTH bytes in all. */
static void quote(char *out, const char *text, const char *escape)
{
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code;
        size_t size = pp_utf8_decode(text, (size_t)(end - text), &code);
        if (!size || !pp_is_harmless(code)) {
            out += sprintf(out, "%s%02X", escape, (unsigned char)*text++);
            continue;
        }
        if (code == '"' || code == '\\')
            *out++ = '\\';
        out = mempcpy(out, text, size);
        text += size;
    }
    *out = '\0';
}

static void write_node(dot_t *dot, const parsec_prof_hook_event_t *event)
{
    parsec_prof_span_t task = event->task->identity;
    const parsec_prof_class_info_t *class = dot->api->find_class(task.type);
    char name[NAME_SIZE], parameters[PARAMETERS_SIZE];
    name_node(dot, task, dot->rank, name);
    dot->api->describe_parameters(event->task, parameters, sizeof parameters);
    if (!*parameters)
        snprintf(parameters, sizeof parameters, "%" PRIu64, task.id);
    pthread_mutex_lock(&dot->lock);
    /* A label is to show the backslash, and the tooltip is for readers to get the byte back. */
    quote(dot->label_name, PP_CLASS_NAME(dot->api, task.type), "\\\\x");
    quote(dot->class_name, PP_CLASS_NAME(dot->api, task.type), "\\x");
    quote(dot->parameters, parameters, "\\\\x");
    pp_text_file_print(
        dot->file,
        "%s [shape=\"polygon\",label=\"<%d/%d> %s(%s)<%" PRId32 "> {tp: %" PRId32
        "}\",tooltip=\"tpid=%" PRIu32 ":tcid=%" PRIu32 ":tcname=%s:tid=%" PRIu64 "\"];\n",
        name, event->worker, dot->rank, dot->label_name, dot->parameters, event->task->priority,
        (int32_t)task.taskpool, task.taskpool, class ? class->index : 0, dot->class_name, task.id);
    pthread_mutex_unlock(&dot->lock);
}

/* As in PaRSEC's graphs, an edge between ranks is red. */
static void write_edge(dot_t *dot, const parsec_prof_hook_event_t *event)
{
    char from[NAME_SIZE], to[NAME_SIZE], label[32] = "";
    int from_rank = event->from_rank < 0 ? dot->rank : event->from_rank;
    int to_rank = event->to_rank < 0 ? dot->rank : event->to_rank;
    name_node(dot, event->from, from_rank, from);
    name_node(dot, event->to, to_rank, to);
    if (event->bytes)
        snprintf(label, sizeof label, "%" PRIu64 " B", event->bytes);
    pthread_mutex_lock(&dot->lock);
    pp_text_file_print(dot->file, "%s -> %s [label=\"%s\",color=\"%s\",style=\"solid\"]\n", from,
                       to, label, from_rank == to_rank ? "#00FF00" : "#FF0000");
    pthread_mutex_unlock(&dot->lock);
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    if (event->hook == PARSEC_PROF_HOOK_EXEC_BEGIN)
        write_node(state, event);
    else
        write_edge(state, event);
}

static int init(const parsec_prof_module_api_t *api, void **state)
{
    dot_t *dot = *state = calloc(1, sizeof *dot);
    if (!dot)
        return pp_module_no_memory(api, "profile_dot");
    if (pp_text_file_open_param(api, "profile_dot", "dot", &dot->file) == 0 && !dot->file)
        dot->file = pp_text_file_open(api, "<app>", "dot");
    if (!dot->file) {
        free(dot);
        return -EIO;
    }
    dot->api = api;
    dot->rank = api->rank();
    pthread_mutex_init(&dot->lock, NULL);
    pp_text_file_print(dot->file, "digraph G {\n");
    return 0;
}

static void fini(void *state)
{
    dot_t *dot = state;
    pp_text_file_print(dot->file, "}\n");
    pp_text_file_close(dot->file);
    pthread_mutex_destroy(&dot->lock);
    free(dot);
}

static const parsec_prof_param_t params[] = {
    {"profile_dot", "<none>",
     "The graph is NAME-RANK.dot; <app> is the program's name. Setting it selects the module."},
    {0}};

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("profile_dot"),
    .help = "Writes the graph of tasks and dependencies for Graphviz.",
    .params = params,
    .hooks = PP_HOOK(EXEC_BEGIN) | PP_HOOK(DEPENDENCY),
    .init = init,
    .fini = fini,
    .hook = hook};
