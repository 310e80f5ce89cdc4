/* Writes OTF2's global definitions. Failures go to the error callback in otf2.c. */
#include "tools/parsec-prof/export/formats/otf2_definitions.h"

#include "base/text/safe_text.h"
#include "tools/dbpreader/labels.h"

/* Strings may be defined twice, so forgetting the older ones only costs room in the file. */
enum { MOST_RECENT_STRINGS = 4096 };

OTF2_StringRef otf2_string(otf2_definitions_t *definitions, const char *text)
{
    if (definitions->recent.list.count == MOST_RECENT_STRINGS) {
        definitions->first_recent += MOST_RECENT_STRINGS;
        pp_names_free(&definitions->recent);
    }
    int64_t known = (int64_t)definitions->recent.list.count;
    int64_t number = pp_names_add(&definitions->recent, text, strlen(text));
    if (export_allocated(definitions->export, number >= 0) && number == known)
        OTF2_GlobalDefWriter_WriteString(definitions->writer, definitions->first_recent + number,
                                         text);
    return definitions->first_recent + number;
}

/* Numbers keys from 0, and says whether this one is yet to be defined. */
static bool is_new(otf2_definitions_t *definitions, pp_map_t *map, uint64_t key, uint32_t *number)
{
    bool added = false;
    uint32_t *known = pp_map_put(map, &key, &added);
    if (added)
        *known = map->count - 1;
    *number = export_allocated(definitions->export, known) ? *known : 0;
    return added;
}

OTF2_RegionRef otf2_region(otf2_definitions_t *definitions, uint32_t type)
{
    static const OTF2_RegionRole roles[PARSEC_PROF_ROLE_COUNTERS + 1] = {
        [PARSEC_PROF_ROLE_NONE] = OTF2_REGION_ROLE_FUNCTION,
        [PARSEC_PROF_ROLE_TASK] = OTF2_REGION_ROLE_TASK,
        [PARSEC_PROF_ROLE_REGION] = OTF2_REGION_ROLE_CODE,
        [PARSEC_PROF_ROLE_RUNTIME] = OTF2_REGION_ROLE_FUNCTION,
        [PARSEC_PROF_ROLE_WAIT] = OTF2_REGION_ROLE_TASK_WAIT,
        [PARSEC_PROF_ROLE_COMMUNICATION] = OTF2_REGION_ROLE_POINT2POINT,
        [PARSEC_PROF_ROLE_TRANSFER] = OTF2_REGION_ROLE_DATA_TRANSFER,
        [PARSEC_PROF_ROLE_RESOURCE] = OTF2_REGION_ROLE_ARTIFICIAL,
        [PARSEC_PROF_ROLE_COUNTERS] = OTF2_REGION_ROLE_ARTIFICIAL};
    OTF2_RegionRef region;
    if (is_new(definitions, &definitions->regions, type, &region)) {
        parsec_prof_role_t role = definitions->export->types.items[type].definition->role;
        OTF2_StringRef name = otf2_string(definitions, export_type_name(definitions->export, type));
        OTF2_GlobalDefWriter_WriteRegion(
            definitions->writer, region, name, name, otf2_string(definitions, pp_role_name(role)),
            roles[role <= PARSEC_PROF_ROLE_COUNTERS ? role : 0], OTF2_PARADIGM_USER,
            OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
    }
    return region;
}

OTF2_Type otf2_type(value_kind_t kind)
{
    static const OTF2_Type types[] = {[VALUE_INT] = OTF2_TYPE_INT64,
                                      [VALUE_UINT] = OTF2_TYPE_UINT64,
                                      [VALUE_FLOAT] = OTF2_TYPE_DOUBLE,
                                      [VALUE_TEXT] = OTF2_TYPE_STRING};
    return types[kind];
}

OTF2_AttributeRef otf2_attribute(otf2_definitions_t *definitions, const attribute_t *attribute)
{
    OTF2_AttributeRef number;
    if (is_new(definitions, &definitions->attributes,
               (uint64_t)attribute->key << 8 | attribute->kind, &number)) {
        OTF2_StringRef name =
            otf2_string(definitions, attribute_name(definitions->export, attribute->key));
        OTF2_GlobalDefWriter_WriteAttribute(definitions->writer, number, name, name,
                                            otf2_type(attribute->kind));
    }
    return number;
}

OTF2_MetricRef otf2_metric(otf2_definitions_t *definitions, const moment_t *sample_or_rate)
{
    const moment_t *moment = sample_or_rate;
    uint64_t key = (uint64_t)moment->subject << 16 | moment->kind << 8 | moment->value.kind;
    OTF2_MetricRef metric;
    if (is_new(definitions, &definitions->metrics, key, &metric)) {
        char rate[EXPORT_NAME_SIZE];
        OTF2_StringRef name = otf2_string(
            definitions, moment->kind == MOMENT_RATE
                             ? export_rate_name(definitions->export, moment->subject, rate)
                             : export_type_name(definitions->export, moment->subject));
        OTF2_GlobalDefWriter_WriteMetricMember(definitions->writer, metric, name, name,
                                               OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_NEXT,
                                               otf2_type(moment->value.kind), OTF2_BASE_DECIMAL, 0,
                                               otf2_string(definitions, ""));
        OTF2_GlobalDefWriter_WriteMetricClass(definitions->writer, metric, 1, &metric,
                                              OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }
    return metric;
}

static void define_tree_node(otf2_definitions_t *definitions, OTF2_SystemTreeNodeRef node,
                             const char *name)
{
    OTF2_StringRef kind = otf2_string(definitions, node ? "node" : "machine");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions->writer, node,
                                             otf2_string(definitions, PP_SAFE(name)), kind,
                                             node ? 0 : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
}

void otf2_define_run(otf2_definitions_t *definitions, int64_t shift)
{
    export_t *export = definitions->export;
    definitions->regions = definitions->attributes = definitions->metrics =
        PP_MAP(uint64_t, uint32_t);
    OTF2_GlobalDefWriter_WriteClockProperties(
        definitions->writer, 1000000000, (uint64_t) export->begin + shift,
        (uint64_t) export->end - export->begin + 1, OTF2_UNDEFINED_TIMESTAMP);
    define_tree_node(definitions, 0, export_title(export));
    pp_names_t hosts = {0};
    for (size_t i = 0; i < export->ranks.count; i++) {
        char name[EXPORT_NAME_SIZE];
        const char *hostname = export->ranks.items[i].node->hostname;
        int64_t known = (int64_t)hosts.list.count;
        int64_t host = pp_names_add(&hosts, hostname, strlen(hostname));
        if (export_allocated(export, host >= 0) && host == known)
            define_tree_node(definitions, host + 1, hostname);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            definitions->writer, i, otf2_string(definitions, export_rank_name(export, i, name)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, host + 1, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    pp_names_free(&hosts);
}

void otf2_define_lane(otf2_definitions_t *definitions, const export_stream_t *stream, uint32_t lane,
                      bool is_shared, uint64_t nb_events)
{
    char lane_name[EXPORT_NAME_SIZE], name[EXPORT_NAME_SIZE + 16];
    snprintf(name, sizeof name, "%s%s", export_lane_name(stream, lane, lane_name),
             is_shared ? " (shared)" : "");
    OTF2_GlobalDefWriter_WriteLocation(definitions->writer, stream->first_lane + lane,
                                       otf2_string(definitions, name),
                                       OTF2_LOCATION_TYPE_CPU_THREAD, nb_events, stream->rank);
}

void otf2_define_world(otf2_definitions_t *definitions)
{
    export_t *export = definitions->export;
    uint64_t *members = calloc(export->ranks.count + 1, sizeof *members);
    if (!export_allocated(export, members))
        return;
    OTF2_StringRef name = otf2_string(definitions, "all ranks");
    /* The first group gives each rank a location, and the second lists positions in the first. */
    for (OTF2_GroupRef group = 0; group < 2; group++) {
        for (size_t i = 0; i < export->ranks.count; i++)
            members[i] =
                group ? i : export->streams.items[export->ranks.items[i].first_stream].first_lane;
        OTF2_GlobalDefWriter_WriteGroup(
            definitions->writer, group, name,
            group ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
            OTF2_GROUP_FLAG_NONE, export->ranks.count, members);
    }
    OTF2_GlobalDefWriter_WriteComm(definitions->writer, OTF2_WORLD, name, 1, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
    free(members);
}

void otf2_definitions_free(otf2_definitions_t *definitions)
{
    pp_names_free(&definitions->recent);
    pp_map_free(&definitions->regions);
    pp_map_free(&definitions->attributes);
    pp_map_free(&definitions->metrics);
}
