/* OTF2 through libotf2. Lanes are written one after another, so one buffer serves any number.
 *
 * Each lane takes two files, and the format wants its spans to nest. So where very many overlap,
 * those of one type share a lane. Its enters and leaves are all of one region, which makes any
 * order of them valid, and keeps that region's count and total time exact. */
#include "base/text/safe_text.h"
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/moments.h"
#include "tools/parsec-prof/export/formats/otf2_files.h"

#include <inttypes.h>
#include <otf2/otf2.h>

/* ---- Definitions ----
 *
 * The global definitions of an OTF2 archive. A rank is a location group, a lane is a location, and
 * both are numbered as in the export. Other things are defined when they are first used. */

/* All ranks, in the export's order. */
#define OTF2_WORLD 0

typedef struct {
    export_t *export;
    OTF2_GlobalDefWriter *writer;
    pp_names_t recent; /* the last strings defined */
    uint32_t first_recent;
    pp_map_t regions, attributes, metrics;
} otf2_definitions_t;

/* Strings may be defined twice, so forgetting the older ones only costs room in the file. */
enum { MOST_RECENT_STRINGS = 4096 };

static OTF2_StringRef otf2_string(otf2_definitions_t *definitions, const char *text)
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

static OTF2_RegionRef otf2_region(otf2_definitions_t *definitions, uint32_t type)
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
    if (is_new(&definitions->regions, type, &region)) {
        parsec_prof_role_t role = definitions->export->types.items[type].definition->role;
        OTF2_StringRef name = otf2_string(definitions, export_type_name(definitions->export, type));
        OTF2_GlobalDefWriter_WriteRegion(
            definitions->writer, region, name, name, otf2_string(definitions, pp_role_name(role)),
            roles[role <= PARSEC_PROF_ROLE_COUNTERS ? role : 0], OTF2_PARADIGM_USER,
            OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
    }
    return region;
}

static OTF2_Type otf2_type(value_kind_t kind)
{
    static const OTF2_Type types[] = {[VALUE_INT] = OTF2_TYPE_INT64,
                                      [VALUE_UINT] = OTF2_TYPE_UINT64,
                                      [VALUE_FLOAT] = OTF2_TYPE_DOUBLE,
                                      [VALUE_TEXT] = OTF2_TYPE_STRING};
    return types[kind];
}

static OTF2_AttributeRef otf2_attribute(otf2_definitions_t *definitions, uint32_t key,
                                        value_kind_t kind)
{
    OTF2_AttributeRef number;
    if (is_new(&definitions->attributes, (uint64_t)key << 8 | kind, &number)) {
        OTF2_StringRef name = otf2_string(definitions, attribute_name(definitions->export, key));
        OTF2_GlobalDefWriter_WriteAttribute(definitions->writer, number, name, name,
                                            otf2_type(kind));
    }
    return number;
}

static OTF2_MetricRef otf2_metric(otf2_definitions_t *definitions, const moment_t *sample_or_rate)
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

/* Defines the clock, the hosts and the ranks. */
static void otf2_define_run(otf2_definitions_t *definitions, int64_t shift)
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
        need_memory(host >= 0);
        if (host == known)
            define_tree_node(definitions, host + 1, hostname);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            definitions->writer, i, otf2_string(definitions, export_rank_name(export, i, name)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, host + 1, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    pp_names_free(&hosts);
}

static void otf2_define_lane(otf2_definitions_t *definitions, const export_stream_t *stream,
                             uint32_t lane, bool is_shared, uint64_t nb_events)
{
    char lane_name[EXPORT_NAME_SIZE], name[EXPORT_NAME_SIZE + 16];
    snprintf(name, sizeof name, "%s%s", export_lane_name(stream, lane, lane_name),
             is_shared ? " (shared)" : "");
    OTF2_GlobalDefWriter_WriteLocation(definitions->writer, stream->first_lane + lane,
                                       otf2_string(definitions, name),
                                       OTF2_LOCATION_TYPE_CPU_THREAD, nb_events, stream->rank);
}

/* Defines OTF2_WORLD, once every lane is defined. */
static void otf2_define_world(otf2_definitions_t *definitions)
{
    export_t *export = definitions->export;
    uint64_t *members = allocate(export->ranks.count, sizeof *members);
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

static void otf2_definitions_free(otf2_definitions_t *definitions)
{
    pp_names_free(&definitions->recent);
    pp_map_free(&definitions->regions);
    pp_map_free(&definitions->attributes);
    pp_map_free(&definitions->metrics);
}

/* ---- Events ---- */

typedef struct {
    export_t *export;
    int64_t shift;
    otf2_files_t files;
    otf2_definitions_t definitions;
    OTF2_Archive *archive;
    OTF2_AttributeList *attributes; /* for the next enter, which empties it */
    moments_t moments;
    const moment_t *next;
} writer_t;

/* After a failed write, libotf2 3.0 frees a buffer twice, so it must not get control back. */
static OTF2_ErrorCode on_error(void *context, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list arguments)
{
    writer_t *writer = context;
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code <= OTF2_SUCCESS)
        return code;
    fail("cannot write %s: %s", writer->export->output.path, OTF2_Error_GetDescription(code));
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes the library write the first, where it would gather 128 MB. */
static void *allocate_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void **chunk, uint64_t size)
{
    (void)context, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = malloc(size));
}

static void free_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool final)
{
    (void)context, (void)type, (void)location, (void) final;
    free(*chunk);
    *chunk = NULL;
}

static void keep_text(void *context, value_t *attribute)
{
    writer_t *writer = context;
    otf2_files_poll(&writer->files);
    attribute->natural = otf2_string(&writer->definitions, attribute_text(attribute));
}

static void add_attribute(writer_t *writer, uint32_t key, const value_t *attribute)
{
    OTF2_AttributeValue value = {.uint64 = attribute->natural};
    if (attribute->kind == VALUE_TEXT)
        value.stringRef = (OTF2_StringRef)attribute->natural;
    OTF2_AttributeList_AddAttribute(writer->attributes,
                                    otf2_attribute(&writer->definitions, key, attribute->kind),
                                    otf2_type(attribute->kind), value);
}

/* OTF2 has no record for a dependency or a spawn. A message's number is its tag, so readers match
 * the two ends whichever lanes they are on. */
static void write_moment(writer_t *writer, OTF2_EvtWriter *events, const moment_t *moment)
{
    otf2_definitions_t *definitions = &writer->definitions;
    OTF2_TimeStamp time = (uint64_t)moment->time + writer->shift;
    moment_kind_t kind = moment->kind;
    if (kind == MOMENT_ATTRIBUTE)
        add_attribute(writer, moment->subject, &moment->value);
    if (kind == MOMENT_ENTER || kind == MOMENT_INSTANT)
        OTF2_EvtWriter_Enter(events, writer->attributes, time,
                             otf2_region(definitions, moment->subject));
    if (kind == MOMENT_LEAVE || kind == MOMENT_INSTANT)
        OTF2_EvtWriter_Leave(events, NULL, time, otf2_region(definitions, moment->subject));
    if (kind == MOMENT_SAMPLE || kind == MOMENT_RATE)
        OTF2_EvtWriter_Metric(events, NULL, time, otf2_metric(definitions, moment), 1,
                              &(OTF2_Type){otf2_type(moment->value.kind)},
                              &(OTF2_MetricValue){.unsigned_int = moment->value.natural});
    if (kind >= MOMENT_LINK_LEAVES && moment->subject == PARSEC_PROF_LINK_MESSAGE)
        (kind == MOMENT_LINK_LEAVES ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
            events, NULL, time, export_rank_index(writer->export, moment->link.peer), OTF2_WORLD,
            (uint32_t)moment->link.number, moment->link.bytes);
}

static void write_lane(writer_t *writer, const export_stream_t *stream, uint32_t lane)
{
    OTF2_LocationRef location = stream->first_lane + lane;
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(writer->archive, location);
    need_memory(events);
    bool is_shared = writer->next && writer->next->lane == location && writer->next->shares_lane;
    uint64_t count = 0;
    for (; writer->next && writer->next->lane == location; count++) {
        write_moment(writer, events, writer->next);
        if (count % 16384 == 0)
            otf2_files_poll(&writer->files);
        writer->next = moments_next(&writer->moments);
    }
    OTF2_EvtWriter_GetNumberOfEvents(events, &count);
    OTF2_Archive_CloseEvtWriter(writer->archive, events);
    /* Readers expect a file of local definitions, though it is empty. */
    OTF2_Archive_CloseDefWriter(writer->archive,
                                OTF2_Archive_GetDefWriter(writer->archive, location));
    otf2_define_lane(&writer->definitions, stream, lane, is_shared, count);
}

static void write_archive(writer_t *writer)
{
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {allocate_chunk, free_chunk};
    export_t *export = writer->export;
    OTF2_Archive_SetFlushCallbacks(writer->archive, &flush, NULL);
    OTF2_Archive_SetMemoryCallbacks(writer->archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(writer->archive);
    OTF2_Archive_SetCreator(writer->archive, "parsec-prof");
    char axis[EXPORT_NAME_SIZE];
    OTF2_Archive_SetDescription(writer->archive, export_axis_text(export, writer->shift, axis));
    OTF2_Archive_SetProperty(writer->archive, "PARSEC_PROF::TIME_AXIS",
                             pp_axis_name(export->selection.run), false);
    OTF2_Archive_OpenEvtFiles(writer->archive);
    OTF2_Archive_OpenDefFiles(writer->archive);
    writer->definitions.writer = OTF2_Archive_GetGlobalDefWriter(writer->archive);
    need_memory(writer->definitions.writer);
    otf2_define_run(&writer->definitions, writer->shift);
    moments_collect(&writer->moments);
    writer->next = moments_next(&writer->moments);
    for (size_t i = 0; i < export->streams.count; i++)
        for (uint32_t lane = 0; lane < export->streams.items[i].nb_lanes; lane++)
            write_lane(writer, &export->streams.items[i], lane);
    otf2_define_world(&writer->definitions);
    OTF2_Archive_CloseEvtFiles(writer->archive);
    OTF2_Archive_CloseDefFiles(writer->archive);
}

/* A record must fit in a chunk: the longest text, and a group with every rank. */
static uint64_t definition_chunk_size(const export_t *export)
{
    uint64_t size = 2 * OTF2_CHUNK_SIZE_MIN + 10 * export->ranks.count;
    return size < OTF2_CHUNK_SIZE_MAX ? size : OTF2_CHUNK_SIZE_MAX;
}

static void write_otf2(export_t *export, FILE *out)
{
    (void)out;
    writer_t writer = {.export = export,
                       .shift = export_timeline_shift(export),
                       .definitions = {.export = export},
                       .moments = {export, true, keep_text, &writer, NULL}};
    if (export->nb_sharing_spans)
        pp_complain("note: %" PRIu64 " spans overlap too many others to get a location each, and "
                    "share one with their type. Totals are exact, but there a viewer may pair a "
                    "begin with another span's end; the attribute `duration` has each one's own",
                    export->nb_sharing_spans);
    otf2_files_begin(export, &writer.files);
    OTF2_Error_RegisterCallback(on_error, &writer);
    writer.attributes = OTF2_AttributeList_New();
    writer.archive = OTF2_Archive_Open(
        writer.files.folder, basename(writer.files.stem), OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        definition_chunk_size(export), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    need_memory(writer.attributes && writer.archive);
    write_archive(&writer);
    OTF2_Archive_Close(writer.archive);
    OTF2_AttributeList_Delete(writer.attributes);
    pp_sorter_free(writer.moments.sorter);
    otf2_definitions_free(&writer.definitions);
    otf2_files_end(export, &writer.files);
}

const export_format_t format_otf2 = {
    .name = "otf2",
    .suffixes = {".otf2"},
    .has_costly_lanes = true,
    .open = otf2_files_open,
    .write = write_otf2,
};
