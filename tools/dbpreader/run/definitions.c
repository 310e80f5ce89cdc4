/* Receives one rank's definitions from its source. */
#include "parsec_prof/dictionary/parsec_names.h"
#include "tools/dbpreader/input/trace_file.h"
#include "tools/dbpreader/run/run.h"

#include <errno.h>

typedef struct {
    source_sink_t sink;
    dbp_run_t *run;
    rank_t *rank;
    pp_map_t missed; /* the sentences that the rank has so far */
    int fatal;       /* a failure of ours, as against one of the file */
} receiver_t;

static int checked(source_sink_t *sink, bool has_memory)
{
    if (!has_memory)
        ((receiver_t *)sink)->fatal = -ENOMEM;
    return ((receiver_t *)sink)->fatal;
}

static void take_damage(source_sink_t *sink, int32_t stream, int64_t offset, const char *reason)
{
    receiver_t *receiver = (receiver_t *)sink;
    pp_names_t *texts = &receiver->run->texts;
    int64_t text = pp_names_add(texts, reason, strnlen(reason, DBP_MAX_REASON));
    checked(sink,
            text >= 0 && pp_array_add(&receiver->rank->damage,
                                      (damage_t){stream, offset, texts->list.items[text].text}));
}

static int take_identity(source_sink_t *sink, const source_identity_t *identity)
{
    receiver_t *receiver = (receiver_t *)sink;
    receiver->rank->finished = identity->finished;
    receiver->rank->was_shut_down = identity->was_shut_down;
    receiver->rank->last_alive = identity->last_alive;
    receiver->rank->program = (lifetime_t){identity->program_begin, identity->program_end};
    receiver->rank->was_recovered = identity->is_recovered && !identity->was_shut_down;
    receiver->run->has_task_links |= identity->has_links;
    return 0;
}

static int take_type(source_sink_t *sink, const source_type_t *type)
{
    receiver_t *receiver = (receiver_t *)sink;
    rank_t *rank = receiver->rank;
    if (type->number > PARSEC_PROF_MAX_TYPES || type->payload_size > PARSEC_PROF_MAX_PAYLOAD) {
        dbp_source_damage(
            sink, -1, -1,
            "type %u (\"%.80s\", %u bytes) is past the limits of %d types and %d bytes",
            type->number, type->name, type->payload_size, PARSEC_PROF_MAX_TYPES,
            PARSEC_PROF_MAX_PAYLOAD);
        return receiver->fatal;
    }
    rank->parsec_rules |= type->parsec_rules;
    if (type->number == 0) /* PaRSEC's placeholder */
        return 0;
    int index = dbp_types_add(receiver->run, rank, type);
    if (index < 0)
        return receiver->fatal = index;
    if (checked(sink, pp_array_extend(&rank->types, type->number + (size_t)1)) == 0)
        rank->types.items[type->number] = index + 1;
    return receiver->fatal;
}

static int take_string(source_sink_t *sink, uint32_t handle, const char *text)
{
    receiver_t *receiver = (receiver_t *)sink;
    int64_t number = pp_names_add(&receiver->run->strings, text, strlen(text));
    int32_t *value = number < 0 ? NULL : pp_map_put(&receiver->rank->strings, &handle, NULL);
    if (value)
        *value = (int32_t)number;
    return checked(sink, value);
}

static int take_stream(source_sink_t *sink, const source_stream_t *source)
{
    receiver_t *receiver = (receiver_t *)sink;
    rank_t *rank = receiver->rank;
    dbp_stream_t stream = {.id = (int32_t)rank->streams.count,
                           .thread_begin = DBP_UNKNOWN_TIME,
                           .thread_end = DBP_UNKNOWN_TIME,
                           .description = pp_names_keep(&receiver->run->texts, source->description),
                           .role = source->role <= PARSEC_PROF_STREAM_DEVICE
                                       ? source->role
                                       : PARSEC_PROF_STREAM_WORKER,
                           .core = source->core,
                           .numa_node = source->numa_node,
                           .flags = source->is_main ? DBP_STREAM_MAIN : 0};
    lifetime_t thread = {source->thread_begin, source->thread_end};
    return checked(sink, stream.description && pp_array_push(&rank->stream_information) &&
                             pp_array_add(&rank->threads, thread) &&
                             pp_array_add(&rank->streams, stream));
}

/* Points the pair at the run's own copy of its value. */
static int keep_value(dbp_run_t *run, dbp_information_t *pair)
{
    if (pair->whole_length > DBP_SHORT_VALUE) {
        pair->length = DBP_SHORT_VALUE;
        int status = dbp_long_values_add(&run->long_values, run->options->spill_folder, pair->value,
                                         pair->whole_length, &pair->value);
        return status < 0 && status != -ENOMEM ? dbp_fail_resource(run->options, status) : status;
    }
    int64_t text = pp_names_add(&run->texts, pair->value, pair->length);
    if (text < 0)
        return -ENOMEM;
    pair->value = run->texts.list.items[text].text;
    return 0;
}

/* Equal values have one address, so a sentence that is repeated is kept once. */
static int keep_missed(receiver_t *receiver, const char *sentence)
{
    bool is_new;
    bool has_memory = pp_map_put(&receiver->missed, &sentence, &is_new) &&
                      (!is_new || pp_array_add(&receiver->rank->missed, sentence));
    return checked(&receiver->sink, has_memory);
}

static int take_information(source_sink_t *sink, int32_t stream, const char *key, const char *value,
                            size_t length)
{
    receiver_t *receiver = (receiver_t *)sink;
    rank_t *rank = receiver->rank;
    if (stream >= (int64_t)rank->streams.count)
        return 0;
    information_list_t *list =
        stream < 0 ? &rank->information : &rank->stream_information.items[stream];
    dbp_information_t pair = {pp_names_keep(&receiver->run->texts, key), value, length, length};
    int status = pair.key ? keep_value(receiver->run, &pair) : -ENOMEM;
    if (status < 0)
        return receiver->fatal = status;
    if (stream < 0 && !*rank->input->identity.hostname && strcmp(key, "hostname") == 0)
        rank->node.hostname = pair.value;
    if (stream >= 0 && strcmp(key, "helper") == 0)
        rank->streams.items[stream].flags |= DBP_STREAM_HELPER;
    if (stream < 0 && strcmp(key, "missed") == 0 && keep_missed(receiver, pair.value) < 0)
        return receiver->fatal;
    return checked(sink, pp_array_add(list, pair));
}

static int take_sync(source_sink_t *sink, const source_sync_t *sync)
{
    rank_clock_t *clock = &((receiver_t *)sink)->rank->clock;
    if (sync->reference != SOURCE_WALL_CLOCK)
        return checked(sink, pp_array_add(&clock->syncs, *sync));
    if (sync->local > clock->last_wall.local)
        clock->last_wall = *sync;
    return 0;
}

static int take_gap(source_sink_t *sink, const source_gap_t *given)
{
    rank_t *rank = ((receiver_t *)sink)->rank;
    source_gap_t gap = *given;
    gap.end = gap.end > gap.begin ? gap.end : gap.begin;
    return checked(sink, pp_array_add(&rank->gaps, gap));
}

static int by_begin(const void *left, const void *right)
{
    return PP_COMPARE(((const source_gap_t *)left)->begin, ((const source_gap_t *)right)->begin);
}

static void publish(rank_t *rank)
{
    for (size_t i = 0; i < rank->streams.count; i++) {
        dbp_stream_t *stream = &rank->streams.items[i];
        stream->information = rank->stream_information.items[i].items;
        stream->nb_information = rank->stream_information.items[i].count;
        if (rank->parsec_rules && stream->role == PARSEC_PROF_STREAM_WORKER)
            stream->role = pp_parsec_stream_role(stream->description);
        rank->has_devices |= stream->role == PARSEC_PROF_STREAM_DEVICE;
    }
    pp_array_sort(&rank->gaps, by_begin);
    rank->node.streams = rank->streams.items;
    rank->node.nb_streams = rank->streams.count;
    rank->node.information = rank->information.items;
    rank->node.nb_information = rank->information.count;
    rank->node.missed = rank->missed.items;
    rank->node.nb_missed = rank->missed.count;
    rank->node.is_complete = (rank->finished || rank->was_shut_down) && !rank->damage.count;
    /* That the run did not finish is itself listed as damage. */
    rank->node.is_recovered = rank->was_recovered && rank->damage.count == 1;
}

int dbp_rank_open(dbp_run_t *run, rank_t *rank, const char **reason)
{
    const source_identity_t *identity = &rank->input->identity;
    receiver_t receiver = {.sink = {take_identity, take_type, take_string, take_stream,
                                    take_information, take_sync, take_gap, take_damage, ""},
                           .run = run,
                           .rank = rank,
                           .missed = PP_MAP(const char *, bool)};
    const char *failure = receiver.sink.failure;
    trace_file_t trace;
    rank->strings = PP_MAP(uint32_t, int32_t);
    rank->node = (dbp_node_t){.rank = identity->rank,
                              .nb_ranks = identity->nb_ranks,
                              .program_begin = DBP_UNKNOWN_TIME,
                              .program_end = DBP_UNKNOWN_TIME,
                              .hostname = identity->hostname,
                              .filename = rank->input->path,
                              .label = identity->label,
                              .format_version = identity->format_version};
    *reason = NULL;
    int status = dbp_trace_file_open(&trace, &receiver.sink, rank->input->path,
                                     run->options->spill_folder, false);
    if (status < 0)
        return dbp_fail(run->options, status, "%s: %s", rank->input->path, failure);
    rank->format = trace.format;
    rank->device = trace.device;
    rank->inode = trace.inode;
    rank->size = trace.file.size;
    status = dbp_trace_file_read(&trace, &rank->source);
    dbp_trace_file_close(&trace);
    pp_map_free(&receiver.missed);
    if (status < 0 && status != -ENOMEM && !receiver.fatal &&
        !(*reason = pp_names_keep(&run->texts, *failure ? failure : strerror(-status))))
        status = -ENOMEM;
    status = receiver.fatal ? receiver.fatal : status;
    if (status >= 0)
        publish(rank);
    return status == -ENOMEM ? dbp_fail_resource(run->options, status) : status;
}

void dbp_rank_free(rank_t *rank)
{
    if (rank->source)
        rank->format->close(rank->source);
    for (size_t i = 0; i < rank->stream_information.count; i++)
        pp_array_free(&rank->stream_information.items[i]);
    pp_array_free(&rank->stream_information);
    pp_array_free(&rank->information);
    pp_array_free(&rank->streams);
    pp_array_free(&rank->threads);
    pp_array_free(&rank->types);
    pp_array_free(&rank->missed);
    pp_array_free(&rank->damage);
    pp_array_free(&rank->gaps);
    dbp_clock_free(&rank->clock);
    pp_map_free(&rank->strings);
}
