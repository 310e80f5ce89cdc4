/* Each table is listed twice: once to measure its text columns, and once to fill them. */
#include "tools/prof2h5/layout/definitions.h"

#include "base/containers/map.h"
#include "tools/dbpreader/labels.h"
#include "tools/prof2h5/layout/payloads.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

static const char long_values_group[] = "long_values";

typedef struct {
    const layout_t *layout;
    const char *prefix;
    char *const *table_names;
    hid_t long_values;
    pp_map_t long_numbers; /* from a value's address to the number of its dataset */
    PP_ARRAY(column_t) columns;
    table_t *table; /* NULL while measuring */
} listing_t;

typedef struct {
    int64_t number;
    const char *text;
    size_t length;
} cell_t;

static cell_t number(int64_t value)
{
    return (cell_t){.number = value};
}

static cell_t text(const char *value)
{
    return (cell_t){.text = value, .length = strlen(value)};
}

static void add_row(listing_t *listing, const cell_t *cells)
{
    uint8_t *row = listing->table ? table_add(listing->table) : NULL;
    for (size_t i = 0; i < listing->columns.count; i++) {
        column_t *column = &listing->columns.items[i];
        if (column->kind == COLUMN_TEXT) {
            size_t size = text_put(row, row ? column->size : 0, cells[i].text, cells[i].length);
            column->size = size > column->size ? (uint32_t)size : column->size;
            row = row ? row + column->size : NULL;
        } else if (row && column->size == sizeof(int64_t)) {
            PUT(row, int64_t, cells[i].number);
        } else if (row) {
            PUT(row, int32_t, cells[i].number);
        }
    }
}

static const column_t type_columns[] = {
    INT_COLUMN("type", 32),       TEXT_COLUMN("name", 1),        TEXT_COLUMN("color", 1),
    TEXT_COLUMN("role", 1),       TEXT_COLUMN("fields", 1),      TEXT_COLUMN("infos", 1),
    TEXT_COLUMN("mark_infos", 1), TEXT_COLUMN("error_infos", 1), {0}};

static char *payload_path(const listing_t *listing, family_t family, size_t type)
{
    if (!listing->layout->tables.tables[payload_table_id(listing->layout, family, type)])
        return allocate(1, 1);
    return format_text("%s/%s/%s", listing->prefix, payload_group(family),
                       listing->table_names[type]);
}

static void list_types(listing_t *listing)
{
    for (size_t i = 0; i < listing->layout->types.count; i++) {
        const dbp_type_t *type = listing->layout->types.items[i];
        char *paths[NB_FAMILIES];
        for (family_t family = 0; family < NB_FAMILIES; family++)
            paths[family] = payload_path(listing, family, i);
        add_row(listing, (cell_t[]){number(type->index), text(type->name), text(type->color),
                                    text(pp_role_name(type->role)), text(type->field_string),
                                    text(paths[FAMILY_SPAN]), text(paths[FAMILY_MARK]),
                                    text(paths[FAMILY_ERROR])});
        for (family_t family = 0; family < NB_FAMILIES; family++)
            free(paths[family]);
    }
}

static const column_t string_columns[] = {INT_COLUMN("id", 32), TEXT_COLUMN("text", 1), {0}};

static void list_strings(listing_t *listing)
{
    const char *string;
    for (size_t i = 0; (string = dbp_run_string(listing->layout->run, i)); i++)
        add_row(listing, (cell_t[]){number((int64_t)i), text(string)});
}

static const column_t node_columns[] = {INT_COLUMN("node_id", 32),
                                        TEXT_COLUMN("hostname", 1),
                                        TEXT_COLUMN("filename", 1),
                                        INT_COLUMN("complete", 32),
                                        INT_COLUMN("clock_offset", 64),
                                        TEXT_COLUMN("label", 1),
                                        INT_COLUMN("format_version", 32),
                                        INT_COLUMN("nb_dropped", 64),
                                        INT_COLUMN("end", 64),
                                        {0}};

static void list_nodes(listing_t *listing)
{
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(listing->layout->run, i)); i++)
        add_row(listing, (cell_t[]){number(node->rank), text(node->hostname), text(node->filename),
                                    number(node->is_complete != 0), number(node->clock_offset),
                                    text(node->label), number(node->format_version),
                                    number((int64_t)node->nb_dropped), number(node->end)});
}

static const column_t missed_columns[] = {INT_COLUMN("node_id", 32), TEXT_COLUMN("reason", 1), {0}};

static void list_missed(listing_t *listing)
{
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(listing->layout->run, i)); i++)
        for (size_t j = 0; j < node->nb_missed; j++)
            add_row(listing, (cell_t[]){number(node->rank), text(node->missed[j])});
}

static const column_t stream_columns[] = {INT_COLUMN("node_id", 32),
                                          INT_COLUMN("stream_id", 32),
                                          TEXT_COLUMN("description", 1),
                                          INT_COLUMN("begin", 64),
                                          INT_COLUMN("end", 64),
                                          INT_COLUMN("nb_events", 64),
                                          INT_COLUMN("nb_dropped", 64),
                                          INT_COLUMN("core", 32),
                                          INT_COLUMN("numa_node", 32),
                                          TEXT_COLUMN("role", 1),
                                          {0}};

static void list_streams(listing_t *listing)
{
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(listing->layout->run, i)); i++) {
        for (size_t j = 0; j < node->nb_streams; j++) {
            const dbp_stream_t *stream = &node->streams[j];
            add_row(listing,
                    (cell_t[]){number(node->rank), number(stream->id), text(stream->description),
                               number(stream->begin), number(stream->end),
                               number((int64_t)stream->nb_events),
                               number((int64_t)stream->nb_dropped), number(stream->core),
                               number(stream->numa_node), text(pp_stream_role_name(stream->role))});
        }
    }
}

static const column_t information_columns[] = {
    INT_COLUMN("node_id", 32), INT_COLUMN("stream_id", 32), TEXT_COLUMN("key", 1),
    TEXT_COLUMN("value", 1),   TEXT_COLUMN("dataset", 1),   {0}};

/* Writes a long value when it is first seen, and returns its dataset's path. */
static char *long_value_path(listing_t *listing, const dbp_information_t *entry)
{
    bool is_new;
    size_t *index = pp_map_put(&listing->long_numbers, &entry->value, &is_new);
    need_memory(index);
    if (is_new)
        *index = listing->long_numbers.count - 1;
    char *path = format_text("%s/%s/value_%zu", listing->prefix, long_values_group, *index);
    if (is_new) {
        char *whole = text_of_pair(listing->layout->run, entry);
        store_long_text(listing->long_values, strrchr(path, '/') + 1, whole, entry->whole_length);
        free(whole);
    }
    return path;
}

static void list_entries(listing_t *listing, int32_t rank, int32_t stream,
                         const dbp_information_t *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const dbp_information_t *entry = &entries[i];
        char *path = entry->whole_length > entry->length ? long_value_path(listing, entry) : NULL;
        cell_t value = {.text = entry->value, .length = path ? 0 : entry->length};
        add_row(listing, (cell_t[]){number(rank), number(stream), text(entry->key), value,
                                    text(path ? path : "")});
        free(path);
    }
}

static void list_information(listing_t *listing)
{
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(listing->layout->run, i)); i++) {
        list_entries(listing, node->rank, -1, node->information, node->nb_information);
        for (size_t j = 0; j < node->nb_streams; j++) {
            const dbp_stream_t *stream = &node->streams[j];
            list_entries(listing, node->rank, stream->id, stream->information,
                         stream->nb_information);
        }
    }
}

static void describe(const void *context, size_t id, shape_t shape, schema_t *schema)
{
    (void)id;
    (void)shape;
    const listing_t *listing = context;
    for (size_t i = 0; i < listing->columns.count; i++)
        schema_add(schema, listing->columns.items[i], "");
}

static void write_listing(listing_t *listing, hid_t group, const char *name,
                          const column_t *columns, void (*list)(listing_t *))
{
    for (listing->columns.count = 0; columns->name; columns++)
        need_memory(pp_array_add(&listing->columns, *columns));
    listing->table = NULL;
    list(listing);
    table_set_t set;
    table_set_init(&set, listing->layout->tables.spool, 2, describe, listing);
    listing->table = table_get(&set, 1);
    list(listing);
    store_close(store_table(group, name, listing->table));
    table_set_free(&set);
}

void definitions_write(const layout_t *layout, hid_t group, const char *prefix,
                       char *const *table_names)
{
    listing_t listing = {.layout = layout,
                         .prefix = prefix,
                         .table_names = table_names,
                         .long_values = store_group(group, long_values_group),
                         .long_numbers = PP_MAP(const char *, size_t)};
    write_listing(&listing, group, "event_types", type_columns, list_types);
    write_listing(&listing, group, "strings", string_columns, list_strings);
    write_listing(&listing, group, "nodes", node_columns, list_nodes);
    write_listing(&listing, group, "missed", missed_columns, list_missed);
    write_listing(&listing, group, "streams", stream_columns, list_streams);
    write_listing(&listing, group, "information", information_columns, list_information);
    store_close(listing.long_values);
    pp_map_free(&listing.long_numbers);
    pp_array_free(&listing.columns);
}
