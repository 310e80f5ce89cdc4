/* Writes the PTT's dictionary, and puts its tables in the file. */
#include "tools/prof2h5/ptt/ptt.h"

#include "tools/cli/axis.h"
#include "tools/prof2h5/ptt/frames.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

static void write_dictionary(const layout_t *layout, hid_t root)
{
    static const dbp_type_t placeholder = {.name = "N/A", .color = "#000000"};
    size_t count = FIRST_TYPE_NUMBER + layout->types.count;
    value_t *numbers = allocate(2 * (count + 1), sizeof *numbers), *texts = numbers + count + 1;
    char **names = allocate(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        const dbp_type_t *type =
            i < FIRST_TYPE_NUMBER ? &placeholder : layout->types.items[i - FIRST_TYPE_NUMBER];
        numbers[i] = int_value((int64_t)i);
        texts[i] = text_value(type->color + strlen("#"));
        names[i] = format_text("%s", type->name);
    }
    series_write(root, "event_attributes", numbers, texts, count);
    names_make_distinct(names, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = text_value(names[i]);
    /* Scripts count on this last entry: they loop over range(len(event_names) - 1). */
    numbers[count] = int_value(-1);
    texts[count] = text_value("");
    series_write(root, "event_names", numbers, texts, count + 1);
    series_write(root, "event_types", texts, numbers, count);
    names_free(names, count);
    free(numbers);
}

/* The payload in the notation of Python's struct module, with its padding spelled out. */
static char *struct_format(const dbp_type_t *type)
{
    static const char *const codes[] = {[DBP_FIELD_INT] = "bhiq",
                                        [DBP_FIELD_UINT] = "BHIQ",
                                        [DBP_FIELD_FLOAT] = "  fd",
                                        [DBP_FIELD_STRING] = "  i"};
    enum { MOST_PER_FIELD = 32 };
    char *format = allocate(type->nb_fields + 1, MOST_PER_FIELD), *at = stpcpy(format, "=");
    uint32_t offset = 0;
    for (part_t part = {0}; part_next(type, &part); offset = part.field.offset + part.field.size) {
        if (part.field.offset > offset)
            at += sprintf(at, "%ux", part.field.offset - offset);
        if (part.field.kind == DBP_FIELD_CHARS)
            at += sprintf(at, "%us", part.field.size);
        else
            *at++ = codes[part.field.kind][__builtin_ctz(part.field.size)];
    }
    if (type->payload_size > offset)
        sprintf(at, "%ux", type->payload_size - offset);
    return format;
}

enum { NB_CONVERTOR_COLUMNS = 3 };

typedef struct {
    value_t values[NB_CONVERTOR_COLUMNS];
} convertor_t;

typedef PP_ARRAY(convertor_t) convertors_t;

static void fill_convertors(const void *context, size_t column, value_t *values)
{
    const convertors_t *rows = context;
    for (size_t i = 0; i < rows->count; i++)
        values[i] = rows->items[i].values[column];
}

static void write_convertors(const layout_t *layout, hid_t root)
{
    convertors_t rows = {0};
    for (size_t i = 0; i < layout->types.count; i++) {
        const dbp_type_t *type = layout->types.items[i];
        if (!type->nb_fields)
            continue;
        convertor_t row = {{text_value(struct_format(type)), int_value(type->payload_size),
                            text_value(type->name)}};
        need_memory(pp_array_add(&rows, row));
    }
    value_t columns[] = {text_value("fmt"), text_value("event_len"), text_value("event_name")};
    frame_write(root, "event_convertors", columns, NB_CONVERTOR_COLUMNS, rows.count,
                fill_convertors, &rows);
    for (size_t i = 0; i < rows.count; i++)
        free((char *)rows.items[i].values[0].text);
    pp_array_free(&rows);
}

static void write_infos(layout_t *layout, hid_t root)
{
    for (size_t type = 0; type < layout->types.count; type++) {
        if (!layout->types.items[type]->nb_fields)
            continue;
        char *name = format_text("event_infos_%zu", FIRST_TYPE_NUMBER + type);
        frame_write_table(root, name,
                          table_get(&layout->tables, payload_table_id(layout, FAMILY_SPAN, type)));
        free(name);
    }
}

void ptt_write(layout_t *layout, int version, hid_t root)
{
    store_text_attribute(root, "PYTABLES_FORMAT_VERSION", "2.1");
    store_text_attribute(root, "layout", "ptt");
    store_int_attribute(root, "layout_version", version);
    store_text_attribute(root, "time_unit", "ns");
    store_text_attribute(root, "time_axis", pp_axis_name(layout->run));
    if (version == 1) {
        wide_events_write(layout, root);
    } else {
        frame_write_table(root, "events", table_get(&layout->tables, TABLE_EVENTS));
        write_infos(layout, root);
    }
    frame_write_table(root, "errors", table_get(&layout->tables, TABLE_PTT_ERRORS));
    write_dictionary(layout, root);
    write_convertors(layout, root);
    metadata_write(layout->run, root);
    hid_t group = store_group(root, "parsec_prof");
    store_layout(layout, group, "/parsec_prof", false);
    store_close(group);
}
