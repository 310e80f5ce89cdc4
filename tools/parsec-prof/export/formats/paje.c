/* The Paje format: a container per rank and per lane, and all events in time order, in seconds. */
#include "base/text/safe_text.h"
#include "tools/cli/axis.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/moments.h"

#include <inttypes.h>
#include <math.h>

typedef enum {
    CONTAINER_TYPE,
    STATE_TYPE,
    EVENT_TYPE,
    VARIABLE_TYPE,
    LINK_TYPE,
    ENTITY_VALUE,
    CREATE,
    DESTROY,
    PUSH,
    POP,
    NEW_EVENT,
    SET_VARIABLE,
    START_LINK,
    END_LINK,
    NB_RECORDS
} record_t;

#define NAMED "Alias string\n% Type string\n% Name string"
#define PLACED "Time date\n% Type string\n% Container string"

static const struct {
    const char *name, *fields;
} records[NB_RECORDS] = {
    [CONTAINER_TYPE] = {"DefineContainerType", NAMED},
    [STATE_TYPE] = {"DefineStateType", NAMED},
    [EVENT_TYPE] = {"DefineEventType", NAMED},
    [VARIABLE_TYPE] = {"DefineVariableType", NAMED "\n% Color color"},
    [LINK_TYPE] = {"DefineLinkType",
                   NAMED "\n% StartContainerType string\n% EndContainerType string"},
    [ENTITY_VALUE] = {"DefineEntityValue", NAMED "\n% Color color"},
    [CREATE] = {"CreateContainer", PLACED "\n% Alias string\n% Name string"},
    [DESTROY] = {"DestroyContainer", "Time date\n% Type string\n% Name string"},
    [PUSH] = {"PushState", PLACED "\n% Value string\n% Id string"},
    [POP] = {"PopState", PLACED},
    [NEW_EVENT] = {"NewEvent", PLACED "\n% Value string\n% Id string"},
    [SET_VARIABLE] = {"SetVariable", PLACED "\n% Value double"},
    [START_LINK] = {"StartLink", PLACED "\n% StartContainer string\n% Value string\n% Key string"},
    [END_LINK] = {"EndLink", PLACED "\n% EndContainer string\n% Value string\n% Key string"},
};

typedef struct {
    export_t *export;
    FILE *out;
    int64_t shift;
    pp_names_t names; /* readers refuse a name that is used twice within one scope */
} writer_t;

/* The format has no escapes, so a double quote becomes a single one. `scope` is a letter. */
static void put_name(writer_t *writer, char scope, const char *safe_name)
{
    char name[EXPORT_NAME_SIZE + 32];
    int stem = snprintf(name, sizeof name, "%c%.*s", scope, EXPORT_NAME_SIZE,
                        *safe_name ? safe_name : "unnamed");
    for (char *quote = name; (quote = strchr(quote, '"'));)
        *quote = '\'';
    for (size_t n = writer->names.list.count;
         pp_names_find(&writer->names, name, strlen(name)) >= 0;)
        snprintf(name + stem, sizeof name - stem, " (%zu)", n++);
    need_memory(pp_names_keep(&writer->names, name));
    fprintf(writer->out, " \"%s\"", name + 1);
}

static void open_line(writer_t *writer, record_t record, int64_t time)
{
    uint64_t ns = (uint64_t)time + writer->shift;
    fprintf(writer->out, "%d %" PRIu64 ".%09u", record, ns / 1000000000,
            (unsigned)(ns % 1000000000));
}

static void define(writer_t *writer, record_t record, const char *prefix, size_t index,
                   const char *parent, const char *name, const char *color)
{
    unsigned long rgb = strtoul(color + 1, NULL, 16);
    fprintf(writer->out, "%d _%s%zu %s", record, prefix, index, parent);
    put_name(writer, record == ENTITY_VALUE ? *prefix : 'T', name);
    fprintf(writer->out, " \"%.3f %.3f %.3f\"\n", (double)(rgb >> 16) / 255,
            (double)(rgb >> 8 & 255) / 255, (double)(rgb & 255) / 255);
}

static void define_types(writer_t *writer)
{
    static const struct {
        record_t record;
        const char *head, *name, *tail;
    } fixed[] = {
        {CONTAINER_TYPE, "_P 0", "Run", ""},   {CONTAINER_TYPE, "_R _P", "Rank", ""},
        {CONTAINER_TYPE, "_L _R", "Lane", ""}, {STATE_TYPE, "_S _L", "Span", ""},
        {EVENT_TYPE, "_E _L", "Mark", ""},     {LINK_TYPE, "_K _P", "Link", " _L _L"},
    };
    const export_t *export = writer->export;
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++) {
        fprintf(writer->out, "%d %s", fixed[i].record, fixed[i].head);
        put_name(writer, 'T', fixed[i].name);
        fprintf(writer->out, "%s\n", fixed[i].tail);
    }
    char name[EXPORT_NAME_SIZE];
    for (size_t i = 0; i < export->types.count; i++) {
        const export_type_t *type = &export->types.items[i];
        pp_safe_text(name, sizeof name, type->definition->name);
        if (type->in_spans)
            define(writer, ENTITY_VALUE, "s", i, "_S", name, type->definition->color);
        if (type->in_marks)
            define(writer, ENTITY_VALUE, "e", i, "_E", name, type->definition->color);
        if (type->in_samples)
            define(writer, VARIABLE_TYPE, "v", i, "_R", name, type->definition->color);
    }
    for (size_t i = 0; i < export->nb_counters; i++)
        define(writer, VARIABLE_TYPE, "c", i, "_L", export_rate_name(export, i, name), "#3B7DD8");
    for (size_t i = 0; i <= PARSEC_PROF_LINK_MESSAGE; i++)
        define(writer, ENTITY_VALUE, "k", i, "_K", pp_link_kind_name(i), "#667287");
}

static void create_containers(writer_t *writer)
{
    const export_t *export = writer->export;
    char rank[EXPORT_NAME_SIZE], lane[EXPORT_NAME_SIZE], name[EXPORT_NAME_SIZE];
    open_line(writer, CREATE, export->begin);
    fputs(" _P 0 _p \"Run\"\n", writer->out);
    for (size_t i = 0; i < export->ranks.count; i++) {
        open_line(writer, CREATE, export->begin);
        fprintf(writer->out, " _R _p _r%zu \"%s\"\n", i, export_rank_name(export, i, rank));
    }
    for (size_t i = 0; i < export->streams.count; i++) {
        const export_stream_t *stream = &export->streams.items[i];
        export_rank_name(export, stream->rank, rank);
        for (uint32_t n = 0; n < stream->nb_lanes; n++) {
            open_line(writer, CREATE, export->begin);
            fprintf(writer->out, " _L _r%" PRIu32 " _l%" PRIu32, stream->rank,
                    stream->first_lane + n);
            snprintf(name, sizeof name, "%.20s %.1000s", rank, export_lane_name(stream, n, lane));
            put_name(writer, 'C', name);
            putc('\n', writer->out);
        }
    }
}

static void destroy_containers(writer_t *writer)
{
    const export_t *export = writer->export;
    for (size_t i = 0; i < export->nb_lanes + export->ranks.count; i++) {
        bool is_lane = i < export->nb_lanes;
        open_line(writer, DESTROY, export->end);
        fprintf(writer->out, is_lane ? " _L _l%zu\n" : " _R _r%zu\n",
                is_lane ? i : i - export->nb_lanes);
    }
    open_line(writer, DESTROY, export->end);
    fputs(" _P _p\n", writer->out);
}

static void write_moment(writer_t *writer, const moment_t *moment)
{
    static const struct {
        record_t record;
        const char *format; /* takes the container's number, the subject and a value */
    } lines[] = {
        [MOMENT_ENTER] = {PUSH, " _S _l%u _s%u %s\n"},
        [MOMENT_LEAVE] = {POP, " _S _l%u\n"},
        [MOMENT_INSTANT] = {NEW_EVENT, " _E _l%u _e%u %s\n"},
        [MOMENT_SAMPLE] = {SET_VARIABLE, " _v%2$u _r%1$u %3$s\n"},
        [MOMENT_RATE] = {SET_VARIABLE, " _c%2$u _l%1$u %3$s\n"},
        [MOMENT_LINK_LEAVES] = {START_LINK, " _K _p _l%u _k%u %s\n"},
        [MOMENT_LINK_ARRIVES] = {END_LINK, " _K _p _l%u _k%u %s\n"},
    };
    value_t value = moment->value;
    if (moment->kind >= MOMENT_LINK_LEAVES)
        value = uint_value(moment->link.number);
    if (value.kind == VALUE_FLOAT && !isfinite(value.real))
        return;
    unsigned container = moment->kind == MOMENT_SAMPLE
                             ? writer->export->streams.items[moment->stream].rank
                             : moment->lane;
    open_line(writer, lines[moment->kind].record, moment->time);
    fprintf(writer->out, lines[moment->kind].format, container, (unsigned)moment->subject,
            attribute_text(&value));
}

static void write_paje(export_t *export, FILE *out)
{
    writer_t writer = {.export = export, .out = out, .shift = export_timeline_shift(export)};
    char axis[EXPORT_NAME_SIZE];
    fprintf(out, "# time_axis=%s\n# %s\n", pp_axis_name(export->selection.run),
            export_axis_text(export, writer.shift, axis));
    for (record_t i = 0; i < NB_RECORDS; i++)
        fprintf(out, "%%EventDef Paje%s %d\n%% %s\n%%EndEventDef\n", records[i].name, i,
                records[i].fields);
    define_types(&writer);
    create_containers(&writer);
    pp_names_free(&writer.names);

    moments_t moments = {.export = export};
    moments_open(&moments);
    moments_collect(&moments);
    for (const moment_t *moment; (moment = moments_next(&moments));)
        write_moment(&writer, moment);
    pp_sorter_free(moments.sorter);
    destroy_containers(&writer);
}

const export_format_t format_paje = {
    .name = "paje",
    .suffixes = {".paje", ".trace"},
    .write = write_paje,
};
