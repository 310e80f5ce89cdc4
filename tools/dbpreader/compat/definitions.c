/* Takes in what a source defines: its identity, types, threads and information. */
#include "parsec_prof/dictionary/parsec_names.h"
#include "tools/dbpreader/compat/compat.h"

#include <errno.h>

enum { COLOR_DIGITS = 6 };

static dbp_file_t *file_of(source_sink_t *sink)
{
    return ((compat_reading_t *)sink)->file;
}

static const char *keep(const dbp_file_t *file, const char *text)
{
    return pp_names_keep(&file->reader->texts, text ? text : "");
}

/* PaRSEC goes by the label alone. A run id also joins the ranks of its release 3.0, whose labels
 * can differ. */
static const dbp_file_t *file_of_another_run(const dbp_file_t *file)
{
    for (size_t i = 0; i < file->reader->files.count; i++) {
        const dbp_file_t *first = file->reader->files.items[i];
        if (first->source)
            return first->label == file->label || (*file->run_id && first->run_id == file->run_id)
                       ? NULL
                       : first;
    }
    return NULL;
}

static int take_identity(source_sink_t *sink, const source_identity_t *identity)
{
    dbp_file_t *file = file_of(sink);
    const char *label = keep(file, identity->label), *run_id = keep(file, identity->run_id);
    if (!label || !run_id)
        return -ENOMEM;
    file->label = label;
    file->run_id = run_id;
    file->rank = identity->rank;
    file->zero = identity->format_version ? identity->start - identity->lead : 0;

    const dbp_file_t *other = file_of_another_run(file);
    if (!other)
        return 0;
    return dbp_source_fail(sink, -EINVAL, "it is of another run than %s; open each run by itself",
                           other->path);
}

/* Tools know no `string` fields, so they are shown the handles. */
static const char *keep_fields(const dbp_file_t *file, const char *fields)
{
    static const char string[] = "{string}", handle[] = "{int32_t}";
    char *copy = malloc(strlen(fields) / (sizeof string - 1) + strlen(fields) + 1);
    if (!copy)
        return NULL;
    char *end = copy;
    for (const char *at; (at = strstr(fields, string)); fields = at + sizeof string - 1)
        end = stpcpy(mempcpy(end, fields, (size_t)(at - fields)), handle);
    memcpy(end, fields, strlen(fields) + 1);
    const char *kept = keep(file, copy);
    free(copy);
    return kept;
}

static const char *keep_color(const dbp_file_t *file, const char *attributes)
{
    size_t length = attributes ? strlen(attributes) : 0;
    return keep(file, length < COLOR_DIGITS ? "808080" : attributes + length - COLOR_DIGITS);
}

/* Returns the global type, which is added if it is new. */
static int global_type(const dbp_file_t *file, const source_type_t *definition)
{
    dbp_multifile_reader_t *reader = file->reader;
    dbp_dictionary_t type = {keep(file, definition->name), keep_color(file, definition->color),
                             keep_fields(file, definition->fields ? definition->fields : ""),
                             definition->payload_size};
    if (!type.name || !type.color || !type.fields ||
        !pp_array_reserve(&reader->types, reader->types.count + 1))
        return -ENOMEM;
    uintptr_t key[] = {(uintptr_t)type.name, (uintptr_t)type.fields, type.size};
    int64_t index = pp_names_add(&reader->definitions, key, sizeof key);
    if (index == (int64_t)reader->types.count)
        reader->types.items[reader->types.count++] = type;
    return index < 0 ? -ENOMEM : (int)index;
}

static int take_type(source_sink_t *sink, const source_type_t *definition)
{
    dbp_file_t *file = file_of(sink);
    if (definition->number > PARSEC_PROF_MAX_TYPES)
        return 0; /* its events are then reported as having no type */
    int global = global_type(file, definition);
    if (global < 0 || !pp_array_extend(&file->types, (size_t)definition->number + 1))
        return -ENOMEM;
    file->types.items[definition->number] = global;
    return 0;
}

static int take_stream(source_sink_t *sink, const source_stream_t *stream)
{
    dbp_file_t *file = file_of(sink);
    dbp_thread_t thread = {.file = file,
                           .index = (uint32_t)file->threads.count,
                           .name = keep(file, stream->description)};
    return thread.name && pp_array_add(&file->threads, thread) ? 0 : -ENOMEM;
}

static int take_information(source_sink_t *sink, int32_t stream, const char *key, const char *value,
                            size_t length)
{
    dbp_file_t *file = file_of(sink);
    pp_names_t *texts = &file->reader->texts;
    int64_t number = pp_names_add(texts, value, length);
    if (number < 0)
        return -ENOMEM;
    dbp_info_t info = {.value = texts->list.items[number].text};
    info.key = keep(file, key);
    /* In a trace of the drop-in, times count from parsec_profiling_start(), as in PaRSEC's. */
    if (stream < 0 && file->format != &source_format_parsec &&
        strcmp(key, PP_PARSEC_TIME_ZERO) == 0)
        file->zero = strtoll(info.value, NULL, 10);
    compat_infos_t *infos = stream < 0 ? &file->infos : &file->threads.items[stream].infos;
    return info.key && pp_array_add(infos, info) ? 0 : -ENOMEM;
}

static int take_gap(source_sink_t *sink, const source_gap_t *gap)
{
    if (gap->count && gap->cause != PP_CAUSE_PAUSED && gap->cause != PP_CAUSE_THROTTLED)
        compat_damage((compat_reading_t *)sink, "the recorder dropped events");
    return 0;
}

int compat_read_definitions(compat_reading_t *reading)
{
    source_sink_t *sink = &reading->sink;
    sink->identity = take_identity;
    sink->type = take_type;
    sink->stream = take_stream;
    sink->information = take_information;
    sink->gap = take_gap;

    dbp_file_t *file = reading->file;
    trace_file_t *trace = &reading->trace;
    int status = dbp_trace_file_open(trace, sink, file->path, NULL, false);
    if (status < 0)
        return status;
    file->format = trace->format;
    file->device = trace->device;
    file->inode = trace->inode;
    status = take_type(sink, &(source_type_t){.name = "N/A", .color = "000000"});
    return status < 0 ? status : dbp_trace_file_read(trace, &file->source);
}
