/* OTF2 through libotf2. Lanes are written one after another, so one buffer serves any number.
 *
 * Each lane takes two files, and the format wants its spans to nest. So where very many overlap,
 * those of one type share a lane. Its enters and leaves are all of one region, which makes any
 * order of them valid, and keeps that region's count and total time exact. */
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/dbpreader/field.h"
#include "tools/parsec-prof/export/formats/otf2_files.h"
#include "tools/parsec-prof/export/formats/otf2_mpi.h"
#include "tools/parsec-prof/export/formats/otf2_teams.h"

#include <inttypes.h>

typedef struct {
    export_t *export;
    int64_t shift;
    otf2_files_t files;
    otf2_definitions_t definitions;
    otf2_mpi_t *mpi;
    otf2_teams_t *teams;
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

static void add_span_moments(void *context, const event_t *event)
{
    writer_t *writer = context;
    const dbp_type_t *type = writer->export->types.items[event->type].definition;
    const dbp_field_t *site = type->traits ? pp_type_field_as(type, DBP_FIELD_ROLE_SITE) : NULL;
    const void *payload = event->item.span.begin_payload;
    if (site && site->kind == DBP_FIELD_STRING && payload) {
        moment_t moment = moment_at(&writer->moments, event, event->begin, MOMENT_SOURCE);
        moment.order -= MOMENT_JUST_AFTER;
        moment.subject = otf2_source(&writer->definitions, (size_t)pp_field_integer(site, payload));
        if (moment.subject != OTF2_UNDEFINED_SOURCE_CODE_LOCATION)
            moments_add(&writer->moments, &moment);
    }
    otf2_mpi_add_moments(writer->mpi, &writer->moments, event);
}

static void write_moment(writer_t *writer, OTF2_EvtWriter *events, const moment_t *moment)
{
    otf2_definitions_t *definitions = &writer->definitions;
    OTF2_TimeStamp time = (uint64_t)moment->time + writer->shift;
    unsigned kind = moment->kind;
    if (kind == MOMENT_ATTRIBUTE)
        add_attribute(writer, moment->subject, &moment->value);
    if (kind == MOMENT_SOURCE)
        OTF2_AttributeList_AddSourceCodeLocationRef(
            writer->attributes, otf2_source_attribute(definitions), moment->subject);
    if (kind == MOMENT_SAMPLE || kind == MOMENT_RATE)
        OTF2_EvtWriter_Metric(events, NULL, time, otf2_metric(definitions, moment), 1,
                              &(OTF2_Type){otf2_type(moment->value.kind)},
                              &(OTF2_MetricValue){.unsigned_int = moment->value.natural});
    otf2_teams_write(writer->teams, events, writer->attributes, time, moment);
    otf2_mpi_write(events, time, moment);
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
    moments_open(&writer->moments);
    writer->mpi = otf2_mpi_new(&writer->definitions);
    writer->teams = otf2_teams_new(&writer->definitions, &writer->moments);
    moments_collect(&writer->moments);
    writer->next = moments_next(&writer->moments);
    for (size_t i = 0; i < export->streams.count; i++)
        for (uint32_t lane = 0; lane < export->streams.items[i].nb_lanes; lane++)
            write_lane(writer, &export->streams.items[i], lane);
    otf2_mpi_finish(writer->mpi);
    otf2_teams_finish(writer->teams);
    OTF2_Archive_CloseEvtFiles(writer->archive);
    OTF2_Archive_CloseDefFiles(writer->archive);
}

/* A record must fit in a chunk: the longest text, and a group with every stream. */
static uint64_t definition_chunk_size(const export_t *export)
{
    uint64_t size = 2 * OTF2_CHUNK_SIZE_MIN + 10 * export->streams.count;
    return size < OTF2_CHUNK_SIZE_MAX ? size : OTF2_CHUNK_SIZE_MAX;
}

static void write_otf2(export_t *export, FILE *out)
{
    (void)out;
    writer_t writer = {.export = export,
                       .shift = export_timeline_shift(export),
                       .definitions = {.export = export},
                       .moments = {export, true, keep_text, add_span_moments, &writer, NULL}};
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
