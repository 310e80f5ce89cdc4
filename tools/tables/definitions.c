/* The tables that describe a run: its types, strings, ranks, streams and information. */
#include "base/containers/map.h"
#include "tools/dbpreader/labels.h"
#include "tools/tables/fail.h"
#include "tools/tables/layout.h"
#include "tools/tables/names.h"

static const dbp_run_t *run_of(const void *subject)
{
    return ((const definitions_t *)subject)->layout->run;
}

static const char *payload_path(const definitions_t *definitions, family_t family, size_t type)
{
    const char *path =
        definitions->payload_paths[payload_table_id(definitions->layout, family, type)];
    return path ? path : "";
}

#define TYPE_COLUMNS(X)                                                                            \
    X("type", INT32, type->index)                                                                  \
    X("name", TEXT, type->name)                                                                    \
    X("color", TEXT, type->color)                                                                  \
    X("role", TEXT, pp_role_name(type->role))                                                      \
    X("fields", TEXT, type->field_string)                                                          \
    X("infos", TEXT, payload_path(subject, FAMILY_SPAN, i))                                        \
    X("mark_infos", TEXT, payload_path(subject, FAMILY_MARK, i))                                   \
    X("error_infos", TEXT, payload_path(subject, FAMILY_ERROR, i))

static void list_types(sink_t *sink, const void *subject)
{
    BEGIN_TABLE(sink, TYPE_COLUMNS);
    const dbp_type_t *type;
    for (size_t i = 0; (type = dbp_run_type(run_of(subject), i)); i++)
        ADD_ROW(sink, TYPE_COLUMNS);
}

#define STRING_COLUMNS(X) X("id", INT32, i) X("text", TEXT, string)

static void list_strings(sink_t *sink, const void *subject)
{
    BEGIN_TABLE(sink, STRING_COLUMNS);
    const char *string;
    for (size_t i = 0; (string = dbp_run_string(run_of(subject), i)); i++)
        ADD_ROW(sink, STRING_COLUMNS);
}

#define NODE_COLUMNS(X)                                                                            \
    X("node_id", INT32, node->rank)                                                                \
    X("hostname", TEXT, node->hostname)                                                            \
    X("filename", TEXT, node->filename)                                                            \
    X("complete", INT32, node->is_complete != 0)                                                   \
    X("clock_offset", INT64, node->clock_offset)                                                   \
    X("label", TEXT, node->label)                                                                  \
    X("format_version", INT32, node->format_version)                                               \
    X("nb_dropped", INT64, node->nb_dropped)                                                       \
    X("end", INT64, node->end)

static void list_nodes(sink_t *sink, const void *subject)
{
    BEGIN_TABLE(sink, NODE_COLUMNS);
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run_of(subject), i)); i++)
        ADD_ROW(sink, NODE_COLUMNS);
}

#define MISSED_COLUMNS(X) X("node_id", INT32, node->rank) X("reason", TEXT, node->missed[k])

static void list_missed(sink_t *sink, const void *subject)
{
    BEGIN_TABLE(sink, MISSED_COLUMNS);
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run_of(subject), i)); i++)
        for (size_t k = 0; k < node->nb_missed; k++)
            ADD_ROW(sink, MISSED_COLUMNS);
}

#define STREAM_COLUMNS(X)                                                                          \
    X("node_id", INT32, node->rank)                                                                \
    X("stream_id", INT32, stream->id)                                                              \
    X("description", TEXT, stream->description)                                                    \
    X("begin", INT64, stream->begin)                                                               \
    X("end", INT64, stream->end)                                                                   \
    X("nb_events", INT64, stream->nb_events)                                                       \
    X("nb_dropped", INT64, stream->nb_dropped)                                                     \
    X("core", INT32, stream->core)                                                                 \
    X("numa_node", INT32, stream->numa_node)                                                       \
    X("role", TEXT, pp_stream_role_name(stream->role))

static void list_streams(sink_t *sink, const void *subject)
{
    BEGIN_TABLE(sink, STREAM_COLUMNS);
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run_of(subject), i)); i++)
        for (size_t k = 0; k < node->nb_streams; k++) {
            const dbp_stream_t *stream = &node->streams[k];
            ADD_ROW(sink, STREAM_COLUMNS);
        }
}

/* A long value is stored once, apart from the rows that have it, which name it in "dataset". */
#define INFORMATION_COLUMNS(X)                                                                     \
    X("node_id", INT32, rank)                                                                      \
    X("stream_id", INT32, stream)                                                                  \
    X("key", TEXT, pair->key)                                                                      \
    X("value", TEXT, chars_value(pair->value, path ? 0 : pair->length))                            \
    X("dataset", TEXT, path ? path : "")

#define LONG_VALUE_COLUMNS(X)                                                                      \
    X("dataset", TEXT, path) X("value", TEXT, chars_value(whole, pair->whole_length))

/* `numbers` goes from a long value's address to its number. */
static void add_pair(sink_t *sink, const definitions_t *definitions, pp_map_t *numbers,
                     int32_t rank, int32_t stream, const dbp_information_t *pair)
{
    char *path = NULL;
    bool is_new = false;
    if (pair->whole_length > pair->length) {
        size_t *number = pp_map_put(numbers, &pair->value, &is_new);
        need_memory(number);
        if (is_new)
            *number = numbers->count - 1;
        path = format_text("%s/long_values/value_%zu", definitions->prefix, *number);
    }
    if (sink->table != &long_values_table) {
        ADD_ROW(sink, INFORMATION_COLUMNS);
    } else if (is_new) {
        char *whole = text_of_pair(run_of(definitions), pair);
        ADD_ROW(sink, LONG_VALUE_COLUMNS);
        free(whole);
    }
    free(path);
}

static void list_information(sink_t *sink, const void *subject)
{
    if (sink->table == &long_values_table)
        BEGIN_TABLE(sink, LONG_VALUE_COLUMNS);
    else
        BEGIN_TABLE(sink, INFORMATION_COLUMNS);
    pp_map_t numbers = PP_MAP(const char *, size_t);
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run_of(subject), i)); i++) {
        for (size_t k = 0; k < node->nb_information; k++)
            add_pair(sink, subject, &numbers, node->rank, -1, &node->information[k]);
        for (size_t j = 0; j < node->nb_streams; j++) {
            const dbp_stream_t *stream = &node->streams[j];
            for (size_t k = 0; k < stream->nb_information; k++)
                add_pair(sink, subject, &numbers, node->rank, stream->id, &stream->information[k]);
        }
    }
    pp_map_free(&numbers);
}

const table_def_t definition_tables[] = {
    {"strings", .list = list_strings},         {"nodes", .list = list_nodes},
    {"missed", .list = list_missed},           {"streams", .list = list_streams},
    {"information", .list = list_information}, {0},
};

const table_def_t event_types_table = {"event_types", .list = list_types};
const table_def_t long_values_table = {"long_values", .list = list_information};
