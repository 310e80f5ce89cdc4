/* Reads the dictionary, the streams and the information. Damage ends a table where it is found. */
#include "parsec_prof/dictionary/fields.h"
#include "tools/dbpreader/pbt/pbt.h"

#include <errno.h>

enum { TYPE_COLOR = 64, TYPE_FIELDS_LENGTH = 192, TYPE_SIZE = 196, TYPE_FIELDS = 200 };
enum {
    STREAM_COUNT = 8,
    STREAM_NAME = 16,
    STREAM_FIRST = 144,
    STREAM_PAIRS = 152,
    STREAM_HEAD = 156
};
enum { PAIR_HEAD = 8, SLACK = 3 /* unused bytes that end an entry of variable length */ };
enum { DAMAGED = 1 }; /* a result between 0 and the failures; `fault` says how */

typedef struct {
    size_t key, value, length; /* the first two are offsets in `text` */
} pair_t;

typedef struct {
    const pbt_input_t *input;
    int kind;
    uint8_t *marks, *buffer;
    int64_t offset, size, at; /* of the buffer, of its bytes that the file has, and in them */
    pbt_head_t head;          /* its count is of the entries still to come */
    const char *fault;
    PP_ARRAY(char) text; /* terminated strings */
    PP_ARRAY(pair_t) pairs;
} walk_t;

static int damaged(walk_t *walk, const char *fault)
{
    walk->fault = fault;
    return DAMAGED;
}

static int next_buffer(walk_t *walk)
{
    const pbt_input_t *input = walk->input;
    int64_t offset = walk->head.next;
    if ((walk->fault = dbp_pbt_check_link(input, walk->marks, offset)))
        return DAMAGED;
    dbp_pbt_mark(input, walk->marks, offset);
    walk->offset = offset;
    walk->at = PBT_BUFFER_HEAD;
    if ((walk->size = dbp_pbt_read(input, walk->buffer, input->pbt->buffer_size, offset)) < 0)
        return (int)walk->size;
    walk->fault =
        dbp_pbt_check_head(input->pbt, walk->buffer, walk->size, offset, walk->kind, &walk->head);
    return walk->fault ? DAMAGED : 0;
}

/* The next `size` bytes of the buffer, or NULL if it does not have them. */
static const uint8_t *take(walk_t *walk, int64_t size)
{
    if (size < 0 || size > walk->size - walk->at) {
        walk->fault = walk->size < walk->input->pbt->buffer_size
                          ? "the file is cut short"
                          : "an entry has an impossible length";
        return NULL;
    }
    walk->at += size;
    return walk->buffer + walk->at - size;
}

static int64_t int_at(const walk_t *walk, const uint8_t *at)
{
    return (int32_t)pbt_u32(at, walk->input->pbt->is_swapped);
}

/* Appends to the last string, or with `ends` closes it. */
static int keep(walk_t *walk, const uint8_t *bytes, size_t size, bool ends)
{
    if (!pp_array_reserve(&walk->text, walk->text.count + size + 1))
        return -ENOMEM;
    memcpy(walk->text.items + walk->text.count, bytes, size);
    walk->text.items[walk->text.count + size] = '\0';
    walk->text.count += size + ends;
    return 0;
}

static int note_numbers(pbt_t *pbt, pbt_type_t *type, const char *fields)
{
    pp_layout_t *layout = malloc(sizeof *layout);
    bool has_memory = layout;
    type->first_number = (uint32_t)pbt->numbers.count;
    if (layout)
        pp_fields_parse(fields, type->payload_size, true, layout);
    for (uint32_t i = 0; has_memory && i < layout->count; i++) {
        const pp_field_t *field = &layout->fields[i];
        if (field->kind != PP_FIELD_CHARS)
            has_memory = pp_array_add(&pbt->numbers, (pbt_number_t){field->offset, field->size});
    }
    type->nb_numbers = (uint32_t)pbt->numbers.count - type->first_number;
    free(layout);
    return has_memory ? 0 : -ENOMEM;
}

static int read_type(walk_t *walk)
{
    pbt_t *pbt = walk->input->pbt;
    const uint8_t *entry = take(walk, TYPE_FIELDS);
    int64_t length = entry ? int_at(walk, entry + TYPE_FIELDS_LENGTH) : 0;
    if (!entry || !take(walk, length))
        return DAMAGED;
    walk->at += SLACK;
    if (pbt->types.count > UINT16_MAX / 2)
        return damaged(walk, "it has more types than an event can name");
    char name[TYPE_COLOR + 1] = {0}, color[TYPE_FIELDS_LENGTH - TYPE_COLOR + 1] = {0};
    memcpy(name, entry, sizeof name - 1);
    memcpy(color, entry + TYPE_COLOR, sizeof color - 1);
    pbt_type_t type = {.payload_size = (uint32_t)int_at(walk, entry + TYPE_SIZE)};
    walk->text.count = 0;
    if (keep(walk, entry + TYPE_FIELDS, (size_t)length, true) < 0 ||
        (pbt->is_swapped && note_numbers(pbt, &type, walk->text.items) < 0) ||
        !pp_array_add(&pbt->types, type))
        return -ENOMEM;
    source_type_t definition = {.number = (uint32_t)pbt->types.count - 1,
                                .name = name,
                                .color = color,
                                .fields = walk->text.items,
                                .payload_size = type.payload_size,
                                .parsec_rules = true};
    return walk->input->sink->type(walk->input->sink, &definition);
}

/* A rank's value goes on in the following buffers if its own has no room for it. */
static int read_value(walk_t *walk, int64_t length)
{
    int64_t buffer_size = walk->input->pbt->buffer_size, room = buffer_size - walk->at - SLACK;
    for (bool is_first = true;; is_first = false, room = buffer_size - PBT_BUFFER_HEAD) {
        int64_t piece = length <= room || walk->kind != PBT_INFORMATION ? length : room;
        const uint8_t *bytes = take(walk, piece);
        if (!bytes)
            return DAMAGED;
        walk->at += is_first ? SLACK : 0;
        int status = keep(walk, bytes, (size_t)piece, piece == length);
        if (status < 0 || (length -= piece) == 0)
            return status;
        if ((status = next_buffer(walk)) != 0)
            return status;
    }
}

static int read_pair(walk_t *walk)
{
    const uint8_t *head = take(walk, PAIR_HEAD);
    int64_t key_length = head ? int_at(walk, head) : 0, length = head ? int_at(walk, head + 4) : 0;
    const uint8_t *key = head ? take(walk, key_length) : NULL;
    if (!key)
        return DAMAGED;
    if (length > PARSEC_PROF_MAX_INFORMATION)
        return damaged(walk, "a value is longer than the limit of 16 MiB");
    pair_t pair = {walk->text.count, walk->text.count + (size_t)key_length + 1, (size_t)length};
    int status = keep(walk, key, (size_t)key_length, true);
    if (status == 0)
        status = read_value(walk, length);
    return status == 0 && !pp_array_add(&walk->pairs, pair) ? -ENOMEM : status;
}

/* The file has them newest first. */
static int deliver_pairs(walk_t *walk, int32_t stream)
{
    source_sink_t *sink = walk->input->sink;
    int status = 0;
    while (walk->pairs.count && status >= 0) {
        const pair_t *pair = &walk->pairs.items[--walk->pairs.count];
        status = sink->information(sink, stream, walk->text.items + pair->key,
                                   walk->text.items + pair->value, pair->length);
    }
    return status;
}

static int32_t bound_core(const walk_t *walk)
{
    for (size_t i = 0; i < walk->pairs.count; i++) {
        const char *value = walk->text.items + walk->pairs.items[i].value;
        if (strcmp(walk->text.items + walk->pairs.items[i].key, "boundto") == 0 && *value >= '0' &&
            *value <= '9')
            return (int32_t)(strtol(value, NULL, 10) & INT32_MAX);
    }
    return -1;
}

static int read_stream(walk_t *walk)
{
    pbt_t *pbt = walk->input->pbt;
    source_sink_t *sink = walk->input->sink;
    const uint8_t *entry = take(walk, STREAM_HEAD);
    if (!entry)
        return DAMAGED;
    if (pbt->streams.count == PARSEC_PROF_MAX_STREAMS)
        return damaged(walk, "it has more streams than the limit of 1048576");
    char name[STREAM_FIRST - STREAM_NAME + 1] = {0};
    memcpy(name, entry + STREAM_NAME, sizeof name - 1);
    pbt_stream_t stream = {(int64_t)pbt_u64(entry + STREAM_FIRST, pbt->is_swapped),
                           pbt_u64(entry + STREAM_COUNT, pbt->is_swapped)};
    if (!stream.first)
        return damaged(walk, "an entry is zeroed");
    int result = 0;
    walk->text.count = 0;
    for (int64_t left = int_at(walk, entry + STREAM_PAIRS); left > 0 && result == 0; left--)
        result = read_pair(walk);
    if (result < 0 || !pp_array_add(&pbt->streams, stream))
        return -ENOMEM;
    source_stream_t definition = {.description = name, .core = bound_core(walk), .numa_node = -1};
    int status = sink->stream(sink, &definition);
    if (status >= 0)
        status = deliver_pairs(walk, (int32_t)pbt->streams.count - 1);
    return status < 0 ? status : result;
}

static int walk_entries(walk_t *walk, int64_t count, int (*read_entry)(walk_t *walk))
{
    int status = count < 0 ? damaged(walk, "the header gives a negative number of entries") : 0;
    while (count > 0 && status == 0) {
        if (!walk->head.count) {
            status = next_buffer(walk);
        } else {
            walk->head.count--;
            count--;
            status = read_entry(walk);
        }
    }
    if (status == 0 && walk->head.count)
        return damaged(walk, "it has more entries than the header gives");
    return status;
}

static int read_table(const pbt_input_t *input, pbt_table_t table, int kind, const char *what,
                      int (*read_entry)(walk_t *walk))
{
    int64_t size = input->pbt->buffer_size;
    walk_t walk = {.input = input,
                   .kind = kind,
                   .marks = dbp_pbt_marks(input),
                   .buffer = malloc((size_t)(size < input->file->size ? size : input->file->size)),
                   .offset = table.first,
                   .head.next = table.first};
    int status = walk.marks && walk.buffer ? walk_entries(&walk, table.count, read_entry) : -ENOMEM;
    if (status == DAMAGED)
        dbp_source_damage(input->sink, -1, walk.offset, "part of the %s is lost: %s", what,
                          walk.fault);
    int delivery = status < 0 ? status : deliver_pairs(&walk, -1);
    free(walk.marks);
    free(walk.buffer);
    pp_array_free(&walk.text);
    pp_array_free(&walk.pairs);
    return delivery < 0 ? delivery : status == 0;
}

int dbp_pbt_read_dictionary(const pbt_input_t *input, pbt_table_t table)
{
    return read_table(input, table, PBT_DICTIONARY, "dictionary", read_type);
}

int dbp_pbt_read_streams(const pbt_input_t *input, pbt_table_t table)
{
    /* With no streams the offset is negative, or that of an empty buffer: a 0 was zeroed. */
    if (table.count == 0 && table.first == 0)
        table.count = 1;
    return read_table(input, table, PBT_STREAMS, "list of streams", read_stream);
}

int dbp_pbt_read_information(const pbt_input_t *input, pbt_table_t table)
{
    return read_table(input, table, PBT_INFORMATION, "information", read_pair);
}
