/* Traits give a type's paradigm and role. Its name tells apart what the diagnosis need not. */
#include "tools/parsec-prof/export/formats/otf2_definitions.h"

#include "base/text/safe_text.h"
#include "tools/dbpreader/labels.h"

#include <fnmatch.h>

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
    need_memory(number >= 0);
    if (number == known)
        OTF2_GlobalDefWriter_WriteString(definitions->writer, definitions->first_recent + number,
                                         text);
    return definitions->first_recent + number;
}

/* Numbers keys from 0, and says whether this one is yet to be defined. */
static bool is_new(pp_map_t *map, uint64_t key, uint32_t *number)
{
    bool added = false;
    uint32_t *known = pp_map_put(map, &key, &added);
    need_memory(known);
    if (added)
        *known = map->count - 1;
    *number = *known;
    return added;
}

static bool is_named(const dbp_type_t *type, const char *pattern)
{
    return fnmatch(pattern, type->name, FNM_EXTMATCH) == 0;
}

OTF2_Paradigm otf2_paradigm(const dbp_type_t *type)
{
    unsigned kind = otf2_kind(type);
    if (type->traits & PARSEC_PROF_TYPE_PROFILER)
        return OTF2_PARADIGM_MEASUREMENT_SYSTEM;
    if (type->traits && is_named(type, "MPI_*"))
        return OTF2_PARADIGM_MPI;
    if (type->traits & PARSEC_PROF_TYPE_CALL && is_named(type, "cl[A-Z]*"))
        return OTF2_PARADIGM_OPENCL;
    bool is_of_team = kind >= PARSEC_PROF_KIND_MEMBER && kind <= PARSEC_PROF_KIND_JOIN &&
                      kind != PARSEC_PROF_KIND_LOCK;
    bool is_in_runtime =
        type->role == PARSEC_PROF_ROLE_WAIT || type->role == PARSEC_PROF_ROLE_RUNTIME;
    return is_of_team || (is_in_runtime && is_named(type, "omp *")) ? OTF2_PARADIGM_OPENMP
                                                                    : OTF2_PARADIGM_USER;
}

bool otf2_has_paradigm(const export_t *export, OTF2_Paradigm paradigm)
{
    for (size_t i = 0; i < export->types.count; i++)
        if (otf2_paradigm(export->types.items[i].definition) == paradigm)
            return true;
    return false;
}

/* The first rule that fits a type gives its role. A kind of 0 fits any. */
static const struct {
    OTF2_Paradigm paradigm;
    unsigned kind;
    const char *pattern;
    OTF2_RegionRole role;
} role_rules[] = {
#define BY_NAME(paradigm, pattern, role)                                                           \
    {                                                                                              \
        OTF2_PARADIGM_##paradigm, 0, pattern, OTF2_REGION_ROLE_##role                              \
    }
#define BY_KIND(paradigm, kind, role)                                                              \
    {                                                                                              \
        OTF2_PARADIGM_##paradigm, PARSEC_PROF_KIND_##kind, "*", OTF2_REGION_ROLE_##role            \
    }
    BY_NAME(MPI, "MPI_@(Init|Init_thread|Finalize|Abort|[A-Z]*_init)", FUNCTION),
    BY_NAME(MPI, "MPI_@(member|neighbor)", ARTIFICIAL),
    BY_NAME(MPI, "MPI_File_?(i)@(read|write)*", FILE_IO),
    BY_NAME(MPI, "MPI_File_*", FILE_IO_METADATA),
    BY_NAME(MPI, "MPI_@(Win_*|Put|Get*|Accumulate|R@(put|get*|accumulate)|*_and_*)", RMA),
    BY_NAME(MPI, "MPI_@(Barrier|Ibarrier|Barrier_start)", BARRIER),
    BY_NAME(MPI, "MPI_@(Comm|Intercomm|Cart|Graph|Dist_graph)_*", COLL_OTHER),
    BY_KIND(MPI, ALL_TO_ALL, COLL_ALL2ALL),
    BY_KIND(MPI, FROM_ROOT, COLL_ONE2ALL),
    BY_KIND(MPI, TO_ROOT, COLL_ALL2ONE),
    BY_KIND(MPI, PREFIX, COLL_OTHER),
    BY_KIND(MPI, NEIGHBOURS, COLL_OTHER),
    BY_KIND(OPENMP, MEMBER, PARALLEL),
    BY_KIND(OPENMP, LOOP, LOOP),
    BY_NAME(OPENMP, "?(omp )single*", SINGLE_SBLOCK),
    BY_NAME(OPENMP, "?(omp )masked*", MASTER),
    BY_KIND(OPENMP, SECTION, SECTIONS),
    BY_KIND(OPENMP, BARRIER, BARRIER),
    BY_KIND(OPENMP, JOIN, IMPLICIT_BARRIER),
    BY_NAME(OPENMP, "omp critical", CRITICAL),
    BY_NAME(OPENMP, "omp ordered", ORDERED),
    BY_KIND(OPENMP, LOCK, WRAPPER),
    BY_NAME(OPENCL, "*", WRAPPER),
    BY_NAME(MEASUREMENT_SYSTEM, "*", ARTIFICIAL),
    BY_KIND(USER, THREAD, CODE)};

static OTF2_RegionRole role_of(const dbp_type_t *type, OTF2_Paradigm paradigm)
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
    for (size_t i = 0; i < sizeof role_rules / sizeof *role_rules; i++)
        if (role_rules[i].paradigm == paradigm &&
            (!role_rules[i].kind || role_rules[i].kind == otf2_kind(type)) &&
            is_named(type, role_rules[i].pattern))
            return role_rules[i].role;
    return roles[type->role <= PARSEC_PROF_ROLE_COUNTERS ? type->role : 0];
}

/* Returns the line of a text that ends as "function (file.c:12)" does, or else 0. */
static uint32_t find_line(otf2_definitions_t *definitions, const char *text, OTF2_StringRef *file)
{
    const char *open = strrchr(text, '('), *colon = open ? strrchr(open, ':') : NULL;
    size_t nb_digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!nb_digits || strcmp(colon + 1 + nb_digits, ")") != 0)
        return 0;
    char name[EXPORT_NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)(colon - open - 1), open + 1);
    *file = otf2_string(definitions, PP_SAFE(name));
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

OTF2_RegionRef otf2_region(otf2_definitions_t *definitions, uint32_t type)
{
    OTF2_RegionRef region;
    if (!is_new(&definitions->regions, type, &region))
        return region;
    const dbp_type_t *definition = definitions->export->types.items[type].definition;
    OTF2_Paradigm paradigm = otf2_paradigm(definition);
    OTF2_StringRef name = otf2_string(definitions, export_type_name(definitions->export, type));
    OTF2_StringRef file = OTF2_UNDEFINED_STRING;
    uint32_t line = find_line(definitions, definition->name, &file);
    OTF2_GlobalDefWriter_WriteRegion(definitions->writer, region, name, name,
                                     otf2_string(definitions, pp_role_name(definition->role)),
                                     role_of(definition, paradigm), paradigm, OTF2_REGION_FLAG_NONE,
                                     file, line, line);
    return region;
}

OTF2_SourceCodeLocationRef otf2_source(otf2_definitions_t *definitions, size_t string)
{
    bool is_added;
    OTF2_SourceCodeLocationRef *source =
        pp_map_put(&definitions->sources, &(uint64_t){string}, &is_added);
    need_memory(source);
    if (!is_added)
        return *source;
    const char *text = dbp_run_string(definitions->export->selection.run, string);
    OTF2_StringRef file;
    uint32_t line = text ? find_line(definitions, text, &file) : 0;
    *source = line ? definitions->nb_source_lines++ : OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
    if (line)
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(definitions->writer, *source, file, line);
    return *source;
}

OTF2_AttributeRef otf2_source_attribute(otf2_definitions_t *definitions)
{
    OTF2_AttributeRef number;
    if (is_new(&definitions->attributes, UINT64_MAX, &number)) {
        OTF2_StringRef name = otf2_string(definitions, "SOURCE_CODE_LOCATION");
        OTF2_GlobalDefWriter_WriteAttribute(definitions->writer, number, name, name,
                                            OTF2_TYPE_SOURCE_CODE_LOCATION);
    }
    return number;
}

OTF2_Type otf2_type(value_kind_t kind)
{
    static const OTF2_Type types[] = {[VALUE_INT] = OTF2_TYPE_INT64,
                                      [VALUE_UINT] = OTF2_TYPE_UINT64,
                                      [VALUE_FLOAT] = OTF2_TYPE_DOUBLE,
                                      [VALUE_TEXT] = OTF2_TYPE_STRING};
    return types[kind];
}

OTF2_AttributeRef otf2_attribute(otf2_definitions_t *definitions, uint32_t key, value_kind_t kind)
{
    OTF2_AttributeRef number;
    if (is_new(&definitions->attributes, (uint64_t)key << 8 | kind, &number)) {
        OTF2_StringRef name = otf2_string(definitions, attribute_name(definitions->export, key));
        OTF2_GlobalDefWriter_WriteAttribute(definitions->writer, number, name, name,
                                            otf2_type(kind));
    }
    return number;
}

OTF2_MetricRef otf2_metric(otf2_definitions_t *definitions, const moment_t *sample_or_rate)
{
    const moment_t *moment = sample_or_rate;
    uint64_t key = (uint64_t)moment->subject << 16 | moment->kind << 8 | moment->value.kind;
    OTF2_MetricRef metric;
    if (is_new(&definitions->metrics, key, &metric)) {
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

/* Every archive has MPI, which carries the messages of any runtime. */
static void define_paradigms(otf2_definitions_t *definitions)
{
    static const struct {
        OTF2_Paradigm paradigm;
        OTF2_ParadigmClass class;
        const char *name;
    } paradigms[] = {{OTF2_PARADIGM_MPI, OTF2_PARADIGM_CLASS_PROCESS, "MPI"},
                     {OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN, "OpenMP"},
                     {OTF2_PARADIGM_OPENCL, OTF2_PARADIGM_CLASS_ACCELERATOR, "OpenCL"}};
    for (size_t i = 0; i < sizeof paradigms / sizeof *paradigms; i++)
        if (i == 0 || otf2_has_paradigm(definitions->export, paradigms[i].paradigm))
            OTF2_GlobalDefWriter_WriteParadigm(definitions->writer, paradigms[i].paradigm,
                                               otf2_string(definitions, paradigms[i].name),
                                               paradigms[i].class);
}

void otf2_define_run(otf2_definitions_t *definitions, int64_t shift)
{
    export_t *export = definitions->export;
    definitions->regions = definitions->attributes = definitions->metrics = definitions->sources =
        PP_MAP(uint64_t, uint32_t);
    OTF2_GlobalDefWriter_WriteClockProperties(
        definitions->writer, 1000000000, (uint64_t) export->begin + shift,
        (uint64_t) export->end - export->begin + 1, OTF2_UNDEFINED_TIMESTAMP);
    define_paradigms(definitions);
    define_tree_node(definitions, 0, export_title(export));
    pp_names_t hosts = {0};
    for (size_t i = 0; i < export->ranks.count; i++) {
        char name[EXPORT_NAME_SIZE];
        const char *hostname = export->ranks.items[i].node->hostname;
        int64_t known = (int64_t)hosts.list.count;
        int64_t host = pp_names_add(&hosts, hostname, strlen(hostname));
        need_memory(host >= 0);
        if (host == known)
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

void otf2_define_locations(otf2_definitions_t *definitions, OTF2_Paradigm paradigm, size_t count,
                           const uint64_t *locations)
{
    OTF2_GlobalDefWriter_WriteGroup(definitions->writer, definitions->nb_groups++,
                                    otf2_string(definitions, ""), OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    paradigm, OTF2_GROUP_FLAG_NONE, (uint32_t)count, locations);
}

void otf2_define_comm(otf2_definitions_t *definitions, OTF2_Paradigm paradigm, OTF2_CommRef comm,
                      const char *name, size_t count, const uint64_t *members)
{
    OTF2_StringRef text = otf2_string(definitions, name);
    OTF2_GroupRef group = definitions->nb_groups++;
    OTF2_GlobalDefWriter_WriteGroup(definitions->writer, group, text, OTF2_GROUP_TYPE_COMM_GROUP,
                                    paradigm, OTF2_GROUP_FLAG_NONE, (uint32_t)count, members);
    OTF2_GlobalDefWriter_WriteComm(definitions->writer, comm, text, group, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
}

void otf2_definitions_free(otf2_definitions_t *definitions)
{
    pp_names_free(&definitions->recent);
    pp_map_free(&definitions->regions);
    pp_map_free(&definitions->attributes);
    pp_map_free(&definitions->metrics);
    pp_map_free(&definitions->sources);
}
