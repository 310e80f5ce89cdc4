/* The task graph for Graphviz: a cluster per rank, a node per span of a task or end of a link, and
 * an edge per link. */
#include "base/text/safe_text.h"
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/attributes.h"

#include <inttypes.h>

typedef struct {
    uint64_t id;
    int32_t taskpool, type;
} identity_t;

typedef struct {
    identity_t identity;
    int64_t rank;
} task_key_t;

typedef struct {
    export_t *export;
    FILE *out;
    int64_t cluster;    /* the rank whose cluster is open, or -1 */
    pp_map_t suspended; /* for each of its tasks that will resume, the row of the last span */
    pp_map_t cut_short; /* the tasks that have a node although they have no row */
} writer_t;

/* Within a quoted label, Graphviz gives a meaning to backslashes and to HTML entities. */
static void put_text(FILE *out, const char *text)
{
    char safe[EXPORT_NAME_SIZE];
    for (const char *at = pp_safe_text(safe, sizeof safe, text); *at; at++) {
        if (*at == '"' || *at == '\\')
            putc('\\', out);
        if (*at == '&')
            fputs("&amp;", out);
        else
            putc(*at, out);
    }
}

static void enter_cluster(writer_t *writer, int64_t rank)
{
    if (rank == writer->cluster)
        return;
    if (writer->cluster >= 0)
        fputs("  }\n", writer->out);
    if (rank >= 0)
        fprintf(writer->out,
                "  subgraph cluster_%" PRId64 " {\n    label=\"Rank %" PRId64 "\"; color=gray;\n",
                rank, rank);
    writer->cluster = rank;
    pp_map_free(&writer->suspended);
}

/* Joins the spans of a task that was suspended. */
static void join_fragments(writer_t *writer, const dbp_span_t *span)
{
    identity_t identity = {span->id, span->taskpool, span->type};
    int64_t *last = pp_map_find(&writer->suspended, &identity);
    if (last && span->state & DBP_SPAN_RESUMED) {
        fprintf(writer->out, "    s%" PRId64 " -> s%" PRId64 " [class=resume, arrowhead=odot];\n",
                *last, span->row);
        pp_map_remove(&writer->suspended, last);
    }
    if (!(span->state & DBP_SPAN_SUSPENDED))
        return;
    last = pp_map_put(&writer->suspended, &identity, NULL);
    need_memory(last);
    *last = span->row;
}

static void put_task(FILE *out, const dbp_task_t *task)
{
    if (task->row >= 0)
        fprintf(out, "s%" PRId64, task->row);
    else
        fprintf(out, "\"t%" PRId32 "_%" PRId32 "_%" PRId32 "_%" PRIu64 "\"", task->rank,
                task->taskpool, task->type, task->id);
}

/* The links of a span that was cut short have no row for it, and name its task. So its node has the
 * task's name, unless an earlier span of that task took it. */
static void put_cut_short_name(writer_t *writer, const event_t *event)
{
    const dbp_span_t *span = &event->item.span;
    task_key_t key = {{span->id, span->taskpool, span->type}, event->item.rank};
    bool is_first = false;
    need_memory(pp_map_put(&writer->cut_short, &key, &is_first));
    if (is_first)
        put_task(writer->out, &(dbp_task_t){.row = -1,
                                            .id = span->id,
                                            .rank = event->item.rank,
                                            .taskpool = span->taskpool,
                                            .type = span->type});
    else
        fprintf(writer->out, "u%" PRIu64, event->sequence);
}

static bool has_node(export_t *export, const event_t *event)
{
    if (event->place.unfinished)
        return event->place.cut_short;
    return export->types.items[event->type].definition->role == PARSEC_PROF_ROLE_TASK ||
           store_next_link(export);
}

static void write_node(writer_t *writer, const event_t *event)
{
    const dbp_span_t *span = &event->item.span;
    const dbp_type_t *type = writer->export->types.items[event->type].definition;
    FILE *out = writer->out;
    enter_cluster(writer, event->item.rank);
    fputs("    ", out);
    if (event->place.cut_short)
        put_cut_short_name(writer, event);
    else
        fprintf(out, "s%" PRId64, span->row);
    fputs(" [label=\"", out);
    put_text(out, type->name);
    fprintf(out,
            " %" PRIu64 "\\n%.3f µs%s\", fillcolor=\"%s60\", begin=%" PRId64 ", end=%" PRId64
            ", stream=%" PRId32,
            span->id, (double)(span->end - span->begin) / 1000,
            event->place.cut_short ? ", never ended" : "", type->color, span->begin, span->end,
            span->stream);
    if (event->place.cut_short)
        fputs(", class=unfinished, color=red", out);
    else if (event->paths & ON_CRITICAL_PATH)
        fputs(", class=critical, penwidth=3", out);
    fputs("];\n", out);
    join_fragments(writer, span);
}

/* Declaring a node again, as each of its links does, changes nothing. */
static void write_unrecorded(writer_t *writer, const dbp_task_t *task)
{
    task_key_t key = {{task->id, task->taskpool, task->type}, task->rank};
    if (task->row >= 0 || pp_map_find(&writer->cut_short, &key))
        return;
    fputs("  ", writer->out);
    put_task(writer->out, task);
    fputs(" [label=\"", writer->out);
    put_text(writer->out,
             task->type < 0 ? "task" : writer->export->types.items[task->type].definition->name);
    fprintf(writer->out, " %" PRIu64 "\\nrank %" PRId32 ", no span\", style=\"rounded,dashed\"];\n",
            task->id, task->rank);
}

static void write_edge(writer_t *writer, const dbp_link_t *link)
{
    static const char *const styles[] = {"solid", "dotted", "dashed"};
    FILE *out = writer->out;
    enter_cluster(writer, -1);
    write_unrecorded(writer, &link->from);
    write_unrecorded(writer, &link->to);
    fputs("  ", out);
    put_task(out, &link->from);
    fputs(" -> ", out);
    put_task(out, &link->to);
    fprintf(out, " [class=%s, style=%s", pp_link_kind_name(link->kind),
            styles[link->kind <= PARSEC_PROF_LINK_MESSAGE ? link->kind : 0]);
    if (link->bytes)
        fprintf(out, ", label=\"%" PRIu64 " B\"", link->bytes);
    fputs("];\n", out);
}

static void write_dot(export_t *export, FILE *out)
{
    writer_t writer = {export, out, -1, PP_MAP(identity_t, int64_t), PP_MAP(task_key_t, bool)};
    if (!export->nb_links && export->nb_spans)
        pp_complain("note: the graph has no edges, as the trace has no links; for a trace of "
                    "PaRSEC, give its graph with --dot");
    fputs("digraph tasks {\n  graph [fontname=Helvetica, labelloc=t, label=\"", out);
    put_text(out, export_title(export));
    if (export->ranks.count > 1)
        fprintf(out, "\\n%s", pp_axis_text(export->selection.run));
    fprintf(out, "\", time_axis=%s];\n", pp_axis_name(export->selection.run));
    fputs("  node [fontname=Helvetica, fontsize=10, shape=box, style=\"rounded,filled\"];\n"
          "  edge [fontname=Helvetica, fontsize=9, color=gray40];\n",
          out);
    for (const event_t *event; (event = store_next(export));) {
        if (event->item.kind == DBP_ITEM_SPAN && has_node(export, event))
            write_node(&writer, event);
        else if (event->item.kind == DBP_ITEM_LINK)
            write_edge(&writer, &event->item.link);
    }
    enter_cluster(&writer, -1);
    pp_map_free(&writer.cut_short);
    fputs("}\n", out);
}

const export_format_t format_dot = {
    .name = "dot",
    .suffixes = {".dot", ".gv"},
    .needs_analysis = true,
    .write = write_dot,
};
