/* The definitions of an export, and their names. */
#include "tools/parsec-prof/export/export.h"

#include "base/text/safe_text.h"
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/export/events/store.h"

#include <inttypes.h>

/* Leaves room in a name for what is added to it. */
enum { STEM_SIZE = EXPORT_NAME_SIZE - 32 };

static const dbp_type_t gap_type = {.index = -1, .name = "not recorded", .color = "#D1453B"};

static void define_rank(export_t *export, const dbp_node_t *node)
{
    export_rank_t rank = {node, export->streams.count, node->nb_streams ? node->nb_streams : 1};
    for (size_t i = 0; i < rank.nb_streams; i++) {
        export_stream_t stream = {.name = "no stream", .rank = export->ranks.count, .nb_lanes = 1};
        if (node->nb_streams) {
            stream.name = node->streams[i].description;
            stream.role = node->streams[i].role;
        }
        need_memory(pp_array_add(&export->streams, stream));
    }
    need_memory(pp_array_add(&export->ranks, rank));
}

void export_define(export_t *export)
{
    const dbp_run_t *run = export->selection.run;
    const dbp_node_t *node;
    const dbp_type_t *type;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++)
        define_rank(export, node);
    for (size_t i = 0; (type = dbp_run_type(run, i)); i++) {
        export->has_tasks |= type->is_selected && type->role == PARSEC_PROF_ROLE_TASK;
        need_memory(pp_array_add(&export->types, (export_type_t){.definition = type}));
    }
    export->nb_counters = dbp_run_nb_counters(run);
    need_memory(pp_array_add(&export->types, (export_type_t){.definition = &gap_type}));
}

void export_free(export_t *export)
{
    pp_output_discard(&export->output);
    store_free(export->store);
    analysis_free(export->analysis);
    for (size_t i = 0; i < export->types.count; i++)
        free(export->types.items[i].keys);
    free(export->counter_keys);
    pp_array_free(&export->types);
    pp_array_free(&export->streams);
    pp_array_free(&export->ranks);
    pp_names_free(&export->keys);
    pp_selection_free(&export->selection);
}

uint32_t export_rank_index(const export_t *export, int32_t rank)
{
    size_t low = 0, high = export->ranks.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (export->ranks.items[middle].node->rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *export_title(const export_t *export)
{
    if (!export->ranks.count)
        return "trace";
    const dbp_node_t *node = export->ranks.items[0].node;
    return node->label && *node->label ? node->label : basename(node->filename);
}

const char *export_type_name(const export_t *export, uint32_t type)
{
    static char name[4 * (PARSEC_PROF_MAX_NAME + 1)];
    return pp_safe_text(name, sizeof name, export->types.items[type].definition->name);
}

const char *export_rank_name(const export_t *export, uint32_t rank, char out[EXPORT_NAME_SIZE])
{
    snprintf(out, EXPORT_NAME_SIZE, "Rank %" PRId32, export->ranks.items[rank].node->rank);
    return out;
}

const char *export_lane_name(const export_stream_t *stream, uint32_t lane,
                             char out[EXPORT_NAME_SIZE])
{
    size_t length = strlen(pp_safe_text(out, STEM_SIZE, *stream->name ? stream->name : "stream"));
    if (lane)
        snprintf(out + length, EXPORT_NAME_SIZE - length, " (lane %" PRIu32 ")", lane);
    return out;
}

const char *export_rate_name(const export_t *export, uint32_t counter, char out[EXPORT_NAME_SIZE])
{
    size_t length =
        strlen(pp_safe_text(out, STEM_SIZE, dbp_run_counter(export->selection.run, counter)));
    snprintf(out + length, EXPORT_NAME_SIZE - length, "/s");
    return out;
}

const char *export_axis_text(const export_t *export, int64_t shift, char out[EXPORT_NAME_SIZE])
{
    int length = snprintf(out, EXPORT_NAME_SIZE, "%s", pp_axis_text(export->selection.run));
    if (shift)
        snprintf(out + length, EXPORT_NAME_SIZE - length, "; %" PRId64 " ns are added", shift);
    return out;
}

int64_t export_timeline_shift(const export_t *export)
{
    dbp_axis_t axis = dbp_run_axis(export->selection.run);
    bool is_aligned = axis == DBP_AXIS_ALIGNED || axis == DBP_AXIS_PARTLY_ALIGNED;
    if (export->nb_loose_links)
        pp_complain("note: %" PRIu64 " links are left out, as one of their tasks has no span; the "
                    "dot and csv formats keep them",
                    export->nb_loose_links);
    if (export->nb_early_messages)
        pp_complain("note: %" PRIu64 " messages arrive before they were sent, as the ranks' clocks "
                    "differ%s",
                    export->nb_early_messages, is_aligned ? "" : "; --align shifts them to match");
    if (export->begin >= 0)
        return 0;
    pp_complain("note: times are shifted by %" PRId64 " ns, so that none is negative",
                -export->begin);
    return -export->begin;
}
