/* OTF2 through libotf2. Lanes are written one after another, so one buffer serves any number.
 *
 * Each lane takes two files, and the format wants its spans to nest. So where very many overlap,
 * those of one type share a lane. Its enters and leaves are all of one region, which makes any
 * order of them valid, and keeps that region's count and total time exact. */
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/export/formats/otf2_definitions.h"
#include "tools/parsec-prof/export/formats/otf2_files.h"

#include <inttypes.h>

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
    export_fail(writer->export, "cannot write %s: %s", writer->export->output.path,
                OTF2_Error_GetDescription(code));
    otf2_files_end(writer->export, &writer->files);
    exit(PP_EXIT_FAILED);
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

static void keep_text(void *context, attribute_t *attribute)
{
    writer_t *writer = context;
    otf2_files_poll(writer->export, &writer->files);
    attribute->natural = otf2_string(&writer->definitions, attribute_text(attribute));
}

static void add_attribute(writer_t *writer, const attribute_t *attribute)
{
    OTF2_AttributeValue value = {.uint64 = attribute->natural};
    if (attribute->kind == VALUE_TEXT)
        value.stringRef = (OTF2_StringRef)attribute->natural;
    OTF2_AttributeList_AddAttribute(writer->attributes,
                                    otf2_attribute(&writer->definitions, attribute),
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
        add_attribute(writer, &moment->value);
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
            events, NULL, time, export_rank_index(writer->export, moment->peer), OTF2_WORLD,
            (uint32_t)moment->link.number, moment->link.bytes);
}

static void write_lane(writer_t *writer, const export_stream_t *stream, uint32_t lane)
{
    OTF2_LocationRef location = stream->first_lane + lane;
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(writer->archive, location);
    if (!export_allocated(writer->export, events))
        return;
    bool is_shared = writer->next && writer->next->lane == location && writer->next->shares_lane;
    uint64_t count = 0;
    for (; writer->next && writer->next->lane == location; count++) {
        write_moment(writer, events, writer->next);
        if (count % 16384 == 0)
            otf2_files_poll(writer->export, &writer->files);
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
    if (export->failed || !export_allocated(export, writer->definitions.writer))
        return;
    otf2_define_run(&writer->definitions, writer->shift);
    moments_collect(&writer->moments);
    writer->next = moments_next(&writer->moments);
    for (size_t i = 0; i < export->streams.count; i++)
        for (uint32_t lane = 0; !export->failed && lane < export->streams.items[i].nb_lanes; lane++)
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
    if (!otf2_files_begin(export, &writer.files))
        return;
    OTF2_Error_RegisterCallback(on_error, &writer);
    writer.attributes = OTF2_AttributeList_New();
    writer.archive = OTF2_Archive_Open(
        writer.files.folder, basename(writer.files.stem), OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        definition_chunk_size(export), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (export_allocated(export, writer.attributes && writer.archive))
        write_archive(&writer);
    OTF2_Archive_Close(writer.archive);
    OTF2_AttributeList_Delete(writer.attributes);
    moments_free(&writer.moments);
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
