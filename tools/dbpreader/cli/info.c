/* info: reads the run, then lists its ranks, streams and types with their totals. */
#include "base/containers/map.h"
#include "base/text/safe_text.h"
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/dbpreader/cli/commands.h"
#include "tools/dbpreader/labels.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 8, MOST_STREAMS = 16, MOST_VALUE = 100, PROGRESS_EVERY = 1 << 16 };

typedef struct {
    uint64_t count;
    double nanoseconds;
} type_total_t;

typedef struct {
    int64_t length, on_cpu, in_queue;
} cpu_total_t;

typedef struct {
    int32_t rank, stream;
} stream_key_t;

typedef struct {
    type_total_t *types;
    pp_map_t cpu; /* from stream_key_t to cpu_total_t */
    uint64_t items[DBP_ITEM_ERROR + 1];
} totals_t;

static bool add_scheduling(totals_t *totals, int32_t rank, const dbp_scheduling_t *interval)
{
    cpu_total_t *total = pp_map_put(&totals->cpu, &(stream_key_t){rank, interval->stream}, NULL);
    if (!total) {
        pp_complain("out of memory");
        return false;
    }
    total->length += interval->end - interval->begin;
    total->on_cpu += interval->on_cpu;
    total->in_queue += interval->in_queue;
    return true;
}

static int add_up(dbp_run_t *run, totals_t *totals)
{
    const dbp_item_t *item;
    int status;
    for (uint64_t count = 0; (status = dbp_run_next(run, &item)) > 0; count++) {
        if (item->kind == DBP_ITEM_SPAN) {
            totals->types[item->span.type].count++;
            totals->types[item->span.type].nanoseconds +=
                (double)(item->span.end - item->span.begin);
        } else if (item->kind == DBP_ITEM_MARK || item->kind == DBP_ITEM_SAMPLE) {
            totals->types[item->kind == DBP_ITEM_MARK ? item->mark.type : item->sample.type]
                .count++;
        } else if (item->kind == DBP_ITEM_SCHEDULING &&
                   !add_scheduling(totals, item->rank, &item->scheduling)) {
            status = -ENOMEM;
            break;
        }
        if (item->kind <= DBP_ITEM_ERROR)
            totals->items[item->kind]++;
        if (count % PROGRESS_EVERY == 0)
            pp_progress("reading", dbp_run_progress(run));
    }
    pp_progress_end();
    return status;
}

static void print_information(const char *indent, const dbp_information_t *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char value[MOST_VALUE];
        printf("%s%s = %s\n", indent, PP_SAFE(pairs[i].key),
               pp_safe_text(value, sizeof value, pairs[i].value));
    }
}

static void print_life(int64_t begin, int64_t end)
{
    if (begin != DBP_UNKNOWN_TIME)
        printf(" from %.6f s", (double)begin / 1e9);
    if (end != DBP_UNKNOWN_TIME)
        printf(" to %.6f s", (double)end / 1e9);
}

static void print_thread(const dbp_stream_t *stream, const cpu_total_t *cpu)
{
    printf("    %s%sthread", stream->flags & DBP_STREAM_MAIN ? "main " : "",
           stream->flags & DBP_STREAM_HELPER ? "helper " : "");
    print_life(stream->thread_begin, stream->thread_end);
    if (cpu)
        printf(": %.6f s on a CPU, %.6f s in the run queue, %.6f s asleep",
               (double)cpu->on_cpu / 1e9, (double)cpu->in_queue / 1e9,
               (double)(cpu->length - cpu->on_cpu - cpu->in_queue) / 1e9);
    putchar('\n');
}

static void print_stream(const dbp_stream_t *stream, const cpu_total_t *cpu, bool shows_all)
{
    printf("  stream %d: %s (%s", stream->id, PP_SAFE(stream->description),
           pp_stream_role_name(stream->role));
    if (stream->core >= 0)
        printf(", core %d", stream->core);
    printf("), %" PRIu64 " event%s", stream->nb_events, pp_plural(stream->nb_events));
    if (stream->nb_events)
        printf(" from %.6f to %.6f s", (double)stream->begin / 1e9, (double)stream->end / 1e9);
    if (stream->nb_dropped)
        printf(", %" PRIu64 " dropped", stream->nb_dropped);
    putchar('\n');
    if (shows_all && stream->thread_begin != DBP_UNKNOWN_TIME)
        print_thread(stream, cpu);
    print_information("    ", stream->information, shows_all ? stream->nb_information : 0);
}

static void print_node(const dbp_node_t *node, const totals_t *totals, bool shows_all)
{
    printf("rank %d: %s", node->rank, PP_SAFE(node->filename));
    if (*node->hostname)
        printf(", on %s", PP_SAFE(node->hostname));
    if (!node->format_version && node->clock_offset)
        printf(", shifted by %.6f s", (double)node->clock_offset / 1e9);
    if (!node->is_complete)
        printf(", INCOMPLETE, ends at %.6f s", (double)node->end / 1e9);
    putchar('\n');
    if (node->program_begin != DBP_UNKNOWN_TIME) {
        printf("  program");
        print_life(node->program_begin, node->program_end);
        putchar('\n');
    }
    for (size_t i = 0; i < node->nb_missed; i++)
        printf("  missed: %s\n", PP_SAFE(node->missed[i]));
    print_information("  ", node->information, shows_all ? node->nb_information : 0);
    size_t shown = shows_all || node->nb_streams <= MOST_STREAMS ? node->nb_streams : MOST_STREAMS;
    for (size_t i = 0; i < shown; i++)
        print_stream(&node->streams[i],
                     pp_map_find(&totals->cpu, &(stream_key_t){node->rank, (int32_t)i}), shows_all);
    if (shown < node->nb_streams)
        printf("  and %zu more stream%s (--all lists all)\n", node->nb_streams - shown,
               pp_plural(node->nb_streams - shown));
}

static void print_nodes(const dbp_run_t *run, const totals_t *totals, bool shows_all)
{
    const dbp_node_t *node = dbp_run_node(run, 0);
    printf("run: %s, ", PP_SAFE(node->label));
    if (node->format_version)
        printf("format version %d\n", node->format_version);
    else
        puts("PaRSEC's format");
    if (dbp_run_nb_nodes(run) > 1)
        puts(pp_axis_text(run));
    size_t count = 0;
    for (; (node = dbp_run_node(run, count)); count++)
        if (shows_all || count < MOST_RANKS)
            print_node(node, totals, shows_all);
    if (!shows_all && count > MOST_RANKS)
        printf("and %zu more rank%s (--all lists all)\n", count - MOST_RANKS,
               pp_plural(count - MOST_RANKS));
}

static void print_types(const dbp_run_t *run, const totals_t *totals, bool shows_all)
{
    const dbp_type_t *type;
    printf("\n%12s %14s  %-13s  %s\n", "count", "total (s)", "role", "type");
    for (size_t i = 0; (type = dbp_run_type(run, i)); i++) {
        if (!type->is_selected)
            continue;
        printf("%12" PRIu64 " %14.9f  %-13s  %s", totals->types[i].count,
               totals->types[i].nanoseconds / 1e9, pp_role_name(type->role), PP_SAFE(type->name));
        if (shows_all && *type->field_string)
            printf("  %s", PP_SAFE(type->field_string));
        putchar('\n');
    }
}

static void print_items(const totals_t *totals)
{
    static const char *const names[] = {
        [DBP_ITEM_SPAN] = "spans",        [DBP_ITEM_MARK] = "marks",
        [DBP_ITEM_SAMPLE] = "samples",    [DBP_ITEM_COUNTERS] = "spans with counters",
        [DBP_ITEM_GAP] = "gaps",          [DBP_ITEM_LINK] = "links",
        [DBP_ITEM_READY] = "ready times", [DBP_ITEM_ERROR] = "errors"};
    printf("\n%s %" PRIu64, names[DBP_ITEM_SPAN], totals->items[DBP_ITEM_SPAN]);
    for (size_t i = DBP_ITEM_SPAN + 1; i <= DBP_ITEM_ERROR; i++)
        if (totals->items[i])
            printf(", %s %" PRIu64, names[i], totals->items[i]);
    putchar('\n');
}

int command_info(dbp_run_t *run, bool shows_all)
{
    totals_t totals = {.types = calloc(dbp_run_nb_types(run) + 1, sizeof *totals.types),
                       .cpu = PP_MAP(stream_key_t, cpu_total_t)};
    if (!totals.types) {
        pp_complain("out of memory");
        return -ENOMEM;
    }
    int status = add_up(run, &totals);
    if (status == 0) {
        print_nodes(run, &totals, shows_all);
        print_types(run, &totals, shows_all);
        print_items(&totals);
    }
    pp_map_free(&totals.cpu);
    free(totals.types);
    return status;
}
