/* Opens and ends a pass, and hands out what leaves its window, cut to the selection. */
#include "tools/dbpreader/pass/pass.h"

#include "parsec_prof/dictionary/parsec_names.h"
#include "tools/dbpreader/field.h"

#include <errno.h>
#include <sys/param.h>

static void take_damage(source_sink_t *sink, int32_t stream, int64_t offset, const char *reason)
{
    pass_t *pass = (pass_t *)sink;
    if (dbp_instant_damage(pass, &(damage_t){stream, offset, reason}) < 0)
        pass->failure = -ENOMEM;
}

/* A failure without a reason is one of memory or of a temporary file. */
static int fail(const pass_t *pass, int status)
{
    if (!*pass->sink.failure)
        return dbp_fail_resource(pass->run->options, status);
    return dbp_fail(pass->run->options, status, "%s: %s", pass->rank->input->path,
                    pass->sink.failure);
}

static pass_t *new_pass(dbp_run_t *run, rank_t *rank, pass_mode_t mode)
{
    pass_t *pass = malloc(sizeof *pass);
    if (!pass)
        return NULL;
    *pass = (pass_t){.sink.damage = take_damage,
                     .run = run,
                     .rank = rank,
                     .mode = mode,
                     .remembers = run->has_task_links || run->counters.list.count,
                     .end = dbp_clock_time(&rank->clock, rank->last_alive
                                                             ? rank->last_alive
                                                             : rank->input->identity.start),
                     .retried = PP_MAP(identity_t, bool),
                     .next_gap_begin = INT64_MIN,
                     .gaps_end = INT64_MIN};
    dbp_window_init(&pass->window);
    return pass;
}

static int start(pass_t *pass)
{
    rank_t *rank = pass->rank;
    size_t nb_streams = rank->streams.count;
    pass->streams = calloc(nb_streams + 1, sizeof *pass->streams);
    int status = pass->streams ? dbp_pairing_open(&pass->pairing, nb_streams) : -ENOMEM;
    for (size_t i = 0; i < nb_streams && status == 0; i++)
        pass->streams[i].stall_end = pass->streams[i].last_end = INT64_MIN;
    for (size_t i = 0; i < rank->damage.count && status == 0; i++)
        status = dbp_instant_damage(pass, &rank->damage.items[i]);
    scan_t *scan;
    if (status < 0 ||
        (status = rank->format->scan_open(rank->source, &pass->trace.file, &pass->sink, &scan)) < 0)
        return status;
    pass->scan = scan;
    return dbp_merge_open(&pass->merge, rank->format, scan, nb_streams);
}

static int reopen_file(pass_t *pass)
{
    const rank_t *rank = pass->rank;
    trace_file_t *trace = &pass->trace;
    int status = dbp_trace_file_open(trace, &pass->sink, rank->input->path,
                                     pass->run->options->spill_folder, false);
    if (status < 0)
        return status;
    if (trace->device != rank->device || trace->inode != rank->inode)
        return dbp_source_fail(&pass->sink, -ESTALE,
                               "the file was replaced while it was being read");
    trace->file.size = rank->size; /* a run that is under way may have added to it */
    return 0;
}

int dbp_pass_open(dbp_run_t *run, rank_t *rank, pass_mode_t mode, pass_t **pass)
{
    if (!(*pass = new_pass(run, rank, mode)))
        return dbp_fail_resource(run->options, -ENOMEM);
    int status = reopen_file(*pass);
    if (status == 0)
        status = start(*pass);
    if (status == 0 && mode == PASS_READ)
        status = dbp_scheduling_load(*pass);
    return status < 0 ? fail(*pass, status) : 0;
}

int dbp_pass_open_lookahead(const pass_t *reader, pass_t **lookahead)
{
    if (!(*lookahead = new_pass(reader->run, reader->rank, PASS_LOOKAHEAD)))
        return -ENOMEM;
    (*lookahead)->trace = reader->trace;
    (*lookahead)->long_ends = reader->long_ends;
    return start(*lookahead);
}

void dbp_pass_close(pass_t *pass)
{
    if (!pass)
        return;
    if (pass->scan)
        pass->rank->format->scan_close(pass->scan);
    if (pass->mode != PASS_LOOKAHEAD) {
        dbp_trace_file_close(&pass->trace);
        pp_sorter_free(pass->long_ends);
    }
    dbp_merge_close(&pass->merge);
    dbp_pairing_close(&pass->pairing);
    dbp_window_free(&pass->window);
    pp_map_free(&pass->retried);
    pp_array_free(&pass->scheduling);
    free(pass->streams);
    free(pass->has_given_up);
    free(pass);
}

int64_t dbp_pass_progress(const pass_t *pass)
{
    int64_t bytes = pass->rank->format->scan_progress(pass->scan);
    return bytes < pass->rank->size ? bytes : pass->rank->size;
}

/* The stream must have a record. */
static int64_t stream_end(const pass_t *pass, size_t stream)
{
    int64_t last_record = dbp_clock_time(&pass->rank->clock, pass->merge.streams[stream].last);
    return MAX(last_record, pass->streams[stream].last_end);
}

static void publish_totals(pass_t *pass)
{
    rank_t *rank = pass->rank;
    rank->node.end = pass->end;
    rank->node.nb_dropped = pass->nb_dropped;
    for (size_t i = 0; i < rank->streams.count; i++) {
        const merge_stream_t *read = &pass->merge.streams[i];
        const stream_state_t *state = &pass->streams[i];
        dbp_stream_t *stream = &rank->streams.items[i];
        stream->nb_events = read->count - state->nb_gaps;
        stream->nb_dropped = state->nb_dropped;
        rank->node.nb_dropped += state->nb_dropped;
        if (read->count) {
            stream->begin = dbp_clock_time(&rank->clock, read->first);
            stream->end = stream_end(pass, i);
        }
    }
    if (rank->node.nb_dropped)
        dbp_problem_dropped(pass->run, rank);
}

int dbp_pass_advance(pass_t *pass)
{
    if (pass->merge.count)
        return dbp_spans_take(pass);
    pass->has_ended = true;
    for (size_t i = 0; i < pass->rank->streams.count; i++) {
        dbp_counters_flush(pass, &pass->streams[i]);
        if (pass->merge.streams[i].count)
            pass->end = MAX(pass->end, stream_end(pass, i));
    }
    int status = dbp_instant_rank_gaps(pass, INT64_MAX);
    if (pass->mode == PASS_READ)
        publish_totals(pass);
    return status < 0 ? status : pass->failure;
}

/* Open spans are held in any case, so looking ahead would not save their memory. But the second
 * pass holds them again, so it must not be put off until there are millions. */
static uint64_t window_limit(pass_t *pass)
{
    pass->most_open = MAX(pass->most_open, pass->pairing.nb_open);
    return WINDOW_BYTES + MIN(pass->most_open, DBP_MAX_OPEN_SPANS / 4) * sizeof(entry_t);
}

/* 1 if the window's first entry can leave, or 0 if all have left. */
static int await_head(pass_t *pass)
{
    for (;;) {
        entry_t *head = pass->window.head;
        if (pass->has_ended || (head && !head->is_open))
            return head != NULL;
        int status = head && pass->long_end ? dbp_lookahead_apply(pass, head) : 0;
        if (status != 0)
            return status;
        bool is_full = head && pass->window.position - head->position > window_limit(pass);
        if ((status = is_full ? dbp_lookahead_run(pass) : dbp_pass_advance(pass)) < 0)
            return status;
    }
}

static inline bool is_selected(const dbp_run_t *run, int32_t type, int64_t begin, int64_t end)
{
    return !run->is_cut || (end >= run->from && begin <= run->to &&
                            (type < 0 || run->types.items[type].type.is_selected));
}

/* PaRSEC's messages belong to the taskpool that their payload names. What has none, as the
 * runtime's own spans, goes with the task that began last. */
static inline bool is_in_taskpools(pass_t *pass, int32_t type, int32_t taskpool,
                                   const void *payload)
{
    if (!pass->run->options->taskpools)
        return true;
    const run_type_t *entry = &pass->run->types.items[type];
    const dbp_field_t *field = pp_type_field_as(&entry->type, DBP_FIELD_ROLE_TASKPOOL);
    if (field && payload)
        taskpool = (int32_t)pp_field_number(field, payload);
    /* A transfer to a GPU has the number of its device there. */
    if (taskpool == -1 || (entry->is_parsec && entry->type.role == PARSEC_PROF_ROLE_TRANSFER))
        return pass->is_last_task_kept;
    bool is_kept = dbp_run_keeps_taskpool(pass->run, taskpool);
    if (entry->type.role == PARSEC_PROF_ROLE_TASK)
        pass->is_last_task_kept = is_kept;
    return is_kept;
}

/* The entry stays a span, as counters and links may still name it. */
static int leave_unended(pass_t *pass, entry_t *entry, const dbp_item_t **item)
{
    dbp_span_t *span = &entry->item.span;
    const run_type_t *type = &pass->run->types.items[span->type];
    span->row = -1;
    /* Even in a run that finishes, PaRSEC leaves some transfers to a GPU without an end. */
    if (span->state & SPAN_IS_DUPLICATE ||
        (pass->rank->finished && type->is_parsec && type->type.role == PARSEC_PROF_ROLE_TRANSFER))
        return 0;
    if (type->is_parsec_task)
        span->flags &= (uint16_t)~PP_PARSEC_EARLY_PAYLOAD;
    if (pass->mode == PASS_READ)
        dbp_problem_open_span(pass->run, pass->rank, span, pass->end);
    pass->made_item = (dbp_item_t){.kind = DBP_ITEM_ERROR, .rank = entry->item.rank};
    pass->made_item.error = (dbp_error_t){
        .time = span->begin,
        .end = pass->end,
        .is_cut_short = !pass->rank->finished,
        .id = span->id,
        .stream = span->stream,
        .taskpool = span->taskpool,
        .type = span->type,
        .flags = span->flags,
        .is_open_span = 1,
        .payload = span->begin_payload,
        .offset = -1,
        .task_name = dbp_unfinished_name(pass->run, entry->item.rank, span),
        .reason = pass->rank->finished ? "begin without an end" : "still open when the trace ends"};
    *item = &pass->made_item;
    return is_selected(pass->run, span->type, span->begin, INT64_MAX) &&
           is_in_taskpools(pass, span->type, span->taskpool, span->begin_payload);
}

static inline int leave_span(pass_t *pass, dbp_span_t *span)
{
    dbp_run_t *run = pass->run;
    if (span->flags & PP_PARSEC_EARLY_PAYLOAD && run->types.items[span->type].is_parsec_task) {
        span->flags &= (uint16_t) ~(PP_PARSEC_EARLY_PAYLOAD | HAS_PAYLOAD);
        span->begin_payload = NULL;
    }
    bool is_kept = is_in_taskpools(pass, span->type, span->taskpool,
                                   span->begin_payload ? span->begin_payload : span->end_payload) &&
                   is_selected(run, span->type, span->begin, span->end);
    if (span->state & SPAN_IS_DUPLICATE) {
        span->row = -1;
        return 0;
    }
    span->row = is_kept ? run->next_row++ : -1;
    if (!is_kept) {
        unsigned role = run->types.items[span->type].type.role;
        pass->rank->streams.items[span->stream].roles_left_out |= UINT64_C(1) << role % 64;
    }
    if (run->has_task_links || run->types.items[span->type].type.flags & TYPE_IS_MESSAGE) {
        int status = dbp_relation_of_span(pass, span);
        if (status < 0)
            return status;
    }
    return is_kept;
}

/* 1 if the entry gives an item. Damage is given whatever the selection. */
static int leave_other(pass_t *pass, entry_t *entry, const dbp_item_t **result)
{
    const dbp_run_t *run = pass->run;
    dbp_item_t *item = &entry->item;
    switch (item->kind) {
    case DBP_ITEM_SPAN:
        return leave_unended(pass, entry, result);
    case DBP_ITEM_MARK:
        return is_selected(run, item->mark.type, item->mark.time, item->mark.time) &&
               is_in_taskpools(pass, item->mark.type, item->mark.taskpool, item->mark.payload);
    case DBP_ITEM_SAMPLE:
        return is_selected(run, item->sample.type, item->sample.time, item->sample.time) &&
               is_in_taskpools(pass, item->sample.type, -1, NULL);
    case DBP_ITEM_GAP:
        return is_selected(run, item->gap.type, item->gap.begin, item->gap.end);
    case DBP_ITEM_COUNTERS:
        return (item->counters.row = entry->owner->item.span.row) >= 0;
    case DBP_ITEM_LINK:
        return dbp_relation_of_part(pass, entry);
    default:
        return item->error.type < 0 ||
               (is_selected(run, item->error.type, item->error.time, item->error.time) &&
                is_in_taskpools(pass, item->error.type, item->error.taskpool, item->error.payload));
    }
}

int dbp_pass_next(pass_t *pass, const dbp_item_t **item)
{
    if (pass->next_scheduling < pass->scheduling.count && dbp_scheduling_next(pass, item))
        return 1;
    int status;
    do {
        if (pass->handed)
            dbp_entry_release(&pass->window, pass->handed);
        pass->handed = NULL;
        const entry_t *head = pass->window.head;
        if ((!head || head->is_open) && (status = await_head(pass)) <= 0)
            break;
        entry_t *entry = pass->handed = dbp_window_pop(&pass->window);
        *item = &entry->item;
        status = entry->item.kind == DBP_ITEM_SPAN && entry->item.span.end_stream >= 0
                     ? leave_span(pass, &entry->item.span)
                     : leave_other(pass, entry, item);
    } while (status == 0);
    return status < 0 ? fail(pass, status) : status;
}
