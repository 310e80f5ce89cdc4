/* Reads the run into the store, placing spans on lanes and taking stock as it goes, and then hands
 * the events out. Each is stored as its placement, the part of its item that its kind uses, and its
 * payloads. Counters, links and paths are joined to the spans by their rows. */
#include "tools/parsec-prof/export/events/store.h"

#include "base/storage/sorter.h"
#include "base/storage/store.h"
#include "tools/analysis/results.h"
#include "tools/cli/console.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/attributes.h"
#include "tools/parsec-prof/export/events/lanes.h"

#include <sys/param.h>

enum { STORE_MEMORY = 256 << 10, ITEM_HEAD_SIZE = offsetof(dbp_item_t, span) };

/* In a run that finished, a begin without an end is a slip, and may be one of millions. A viewer
 * gets this many of a stream as spans, and the rest as marks. */
enum { MOST_UNFINISHED = 16 };

/* Where lanes are costly, the streams split a budget of extra lanes, within these bounds. */
enum { EXTRA_BUDGET = 1024, FEWEST_EXTRA = 2, MOST_EXTRA = 128 };

/* A sorter of records that begin with a row, and the first of them that has not been used. */
typedef struct {
    pp_sorter_t *sorter;
    const int64_t *next;
} by_row_t;

struct store {
    pp_store_t events;
    uint64_t nb_events;
    by_row_t counters, link_ends;

    pp_store_reader_t reader;
    event_t event;
    link_end_t link_end;
    size_t path_positions[2];
    char payloads[2][PARSEC_PROF_MAX_PAYLOAD];
};

typedef struct {
    lanes_t lanes;
    int64_t outermost_end;
    uint64_t nb_unfinished;
    bool has_outermost;
} stream_state_t;

typedef struct {
    export_t *export;
    const export_format_t *format;
    stream_state_t *streams;
    int64_t *counter_record;
} filler_t;

/* The size of the member of dbp_item_t that a kind uses. */
static size_t item_body_size(dbp_item_kind_t kind)
{
    static const size_t sizes[] = {[DBP_ITEM_SPAN] = sizeof(dbp_span_t),
                                   [DBP_ITEM_MARK] = sizeof(dbp_mark_t),
                                   [DBP_ITEM_SAMPLE] = sizeof(dbp_sample_t),
                                   [DBP_ITEM_GAP] = sizeof(dbp_gap_t),
                                   [DBP_ITEM_LINK] = sizeof(dbp_link_t)};
    return kind < sizeof sizes / sizeof *sizes ? sizes[kind] : 0;
}

/* Gives the addresses of an item's payload pointers, and returns how many it has. */
static size_t item_payloads(dbp_item_t *item, const void **slots[2])
{
    slots[0] = item->kind == DBP_ITEM_SPAN ? &item->span.begin_payload : &item->mark.payload;
    slots[1] = &item->span.end_payload;
    return item->kind == DBP_ITEM_SPAN ? 2 : item->kind == DBP_ITEM_MARK;
}

static void locate(const export_t *export, event_t *event, int32_t stream, uint32_t type,
                   int64_t begin, int64_t end)
{
    const export_rank_t *rank = &export->ranks.items[export_rank_index(export, event->item.rank)];
    event->stream = rank->first_stream + ((uint32_t)stream < rank->nb_streams ? stream : 0);
    event->lane = export->streams.items[event->stream].first_lane + event->place.lane;
    event->type = type;
    event->begin = begin;
    event->end = end;
}

/* Sets what follows from `event->item` and `event->place`, but for the paths and the counters. */
static void event_locate(const export_t *export, event_t *event)
{
    const dbp_item_t *item = &event->item;
    if (item->kind == DBP_ITEM_SPAN)
        locate(export, event, item->span.stream, item->span.type, item->span.begin, item->span.end);
    else if (item->kind == DBP_ITEM_MARK)
        locate(export, event, item->mark.stream, item->mark.type, item->mark.time, item->mark.time);
    else if (item->kind == DBP_ITEM_SAMPLE)
        locate(export, event, item->sample.stream, item->sample.type, item->sample.time,
               item->sample.time);
    else if (item->kind == DBP_ITEM_GAP)
        locate(export, event, item->gap.stream, export->types.count - 1, item->gap.begin,
               item->gap.end);
}

/* ---- Filling ---- */

static lane_rule_t rule_for(const export_stream_t *stream, const dbp_span_t *span,
                            parsec_prof_role_t role)
{
    /* These say nothing of what the thread is doing, and must not push its work off lane 0. */
    if (span->end_stream != span->stream || role == PARSEC_PROF_ROLE_RESOURCE ||
        role == PARSEC_PROF_ROLE_COUNTERS)
        return LANE_EXTRA;
    /* One message that lies within another does so by chance. */
    return stream->role == PARSEC_PROF_STREAM_COMMUNICATION &&
                   role == PARSEC_PROF_ROLE_COMMUNICATION
               ? LANE_FLAT
               : LANE_NEST;
}

/* Notes whether the span is outermost, and returns the rule for its lane. */
static lane_rule_t classify_span(filler_t *filler, event_t *event)
{
    if (event->place.unfinished)
        return filler->format->nests_on_lane_0_only ? LANE_EXTRA : LANE_UNFINISHED;
    export_t *export = filler->export;
    export_stream_t *stream = &export->streams.items[event->stream];
    stream_state_t *state = &filler->streams[event->stream];
    parsec_prof_role_t role = export->types.items[event->type].definition->role;
    lane_rule_t rule = rule_for(stream, &event->item.span, role);
    bool is_work =
        export->has_tasks ? role == PARSEC_PROF_ROLE_TASK : role != PARSEC_PROF_ROLE_WAIT;
    if (is_work && rule == LANE_NEST && stream->role != PARSEC_PROF_STREAM_COMMUNICATION &&
        (!state->has_outermost || event->begin >= state->outermost_end)) {
        event->place.outermost = state->has_outermost = true;
        state->outermost_end = event->end;
    }
    stream->is_worker |= event->place.outermost;
    return rule;
}

static void place_span(filler_t *filler, event_t *event)
{
    lane_place_t place = lanes_place(&filler->streams[event->stream].lanes, event->begin,
                                     event->end, event->type, classify_span(filler, event));
    event->place.lane = place.lane;
    event->place.depth = place.depth;
    event->place.shares_lane = place.is_shared;
    filler->export->nb_sharing_spans += place.is_shared;
}

/* Turns a begin without an end into a span or a mark. */
static void adopt_open_span(filler_t *filler, event_t *event)
{
    const export_t *export = filler->export;
    dbp_error_t open = event->item.error;
    event->place.unfinished = true;
    event->place.cut_short = open.is_cut_short;
    event->item.kind = DBP_ITEM_MARK;
    event->item.mark = (dbp_mark_t){open.time, open.id,    open.stream, open.taskpool,
                                    open.type, open.flags, open.payload};
    event_locate(export, event);
    stream_state_t *state = &filler->streams[event->stream];
    if (!open.is_cut_short && !filler->format->is_table &&
        state->nb_unfinished++ >= MOST_UNFINISHED)
        return;
    event->item.kind = DBP_ITEM_SPAN;
    event->item.span = (dbp_span_t){.row = -1,
                                    .begin = open.time,
                                    .end = open.end,
                                    .id = open.id,
                                    .stream = open.stream,
                                    .end_stream = open.stream,
                                    .taskpool = open.taskpool,
                                    .type = open.type,
                                    .flags = open.flags,
                                    .begin_payload = open.payload};
}

static void take_stock(export_t *export, const event_t *event)
{
    export_stream_t *stream = &export->streams.items[event->stream];
    export_type_t *type = &export->types.items[event->type];
    const dbp_item_t *item = &event->item;
    if (item->kind == DBP_ITEM_GAP) {
        export->nb_gaps++;
        type->in_marks = true;
        return;
    }
    export->begin = MIN(export->begin, event->begin);
    export->end = MAX(export->end, event->end);
    if (item->kind == DBP_ITEM_SPAN) {
        export->nb_spans += !event->place.unfinished;
        export->nb_unfinished += event->place.unfinished;
        type->in_spans = true;
        type->carries_both |= item->span.begin_payload && item->span.end_payload;
        type->count++;
        type->total += (double)event->end - (double)event->begin;
        if (event->place.lane >= stream->nb_lanes)
            stream->nb_lanes = event->place.lane + 1;
        if (!event->place.lane && event->place.depth >= stream->nb_depths)
            stream->nb_depths = event->place.depth + 1;
    } else if (item->kind == DBP_ITEM_MARK) {
        export->nb_marks++;
        type->count++;
        type->in_marks = stream->has_marks = true;
    } else {
        export->nb_samples++;
        type->in_samples = true;
    }
}

static void write_event(export_t *export, event_t *event)
{
    pp_store_t *events = &export->store->events;
    const void **payloads[2];
    pp_store_add(events, &event->place, sizeof event->place);
    pp_store_add(events, &event->item, ITEM_HEAD_SIZE + item_body_size(event->item.kind));
    for (size_t i = 0, count = item_payloads(&event->item, payloads); i < count; i++)
        if (*payloads[i])
            pp_store_add(events, *payloads[i],
                         export->types.items[event->type].definition->payload_size);
    export->store->nb_events++;
    export_spilled(export, events->error);
}

static void add_link_ends(export_t *export, const dbp_link_t *link)
{
    export->nb_links++;
    if (link->from.row < 0 || link->to.row < 0) {
        export->nb_loose_links++;
        return;
    }
    bool is_early = link->kind == PARSEC_PROF_LINK_MESSAGE && link->to.time < link->from.time;
    export->nb_early_messages += is_early;
    for (int arrives = 0; arrives < 2; arrives++) {
        const dbp_task_t *here = arrives ? &link->to : &link->from;
        link_end_t end = {here->row,
                          here->time,
                          export->nb_links,
                          link->bytes,
                          arrives ? link->from.rank : link->to.rank,
                          link->kind,
                          arrives,
                          is_early,
                          (uint32_t)link->tag,
                          link->channel};
        export_spilled(export, pp_sorter_add(export->store->link_ends.sorter, &end));
    }
}

static void add_counters(filler_t *filler, const dbp_counters_t *counters)
{
    export_t *export = filler->export;
    filler->counter_record[0] = counters->row;
    memcpy(filler->counter_record + 1, counters->values, export->nb_counters * sizeof(int64_t));
    export_spilled(export, pp_sorter_add(export->store->counters.sorter, filler->counter_record));
}

static void add_item(filler_t *filler, const dbp_item_t *item)
{
    export_t *export = filler->export;
    event_t event = {.item = *item};
    if (item->kind == DBP_ITEM_ERROR && item->error.is_open_span && item->error.type >= 0)
        adopt_open_span(filler, &event);
    if (item->kind == DBP_ITEM_COUNTERS) {
        add_counters(filler, &item->counters);
    } else if (item->kind == DBP_ITEM_LINK) {
        add_link_ends(export, &item->link);
        write_event(export, &event);
    } else if (item_body_size(event.item.kind)) {
        event_locate(export, &event);
        if (event.item.kind == DBP_ITEM_SPAN)
            place_span(filler, &event);
        take_stock(export, &event);
        write_event(export, &event);
    }
}

static bool read_items(filler_t *filler)
{
    export_t *export = filler->export;
    const dbp_item_t *item;
    int status;
    for (uint64_t count = 1; (status = dbp_run_next(export->selection.run, &item)) > 0; count++) {
        if (export->analysis && analysis_add(export->analysis, item) < 0)
            return false;
        add_item(filler, item);
        if (count % 16384 == 0)
            pp_progress("reading", dbp_run_progress(export->selection.run));
    }
    return status == 0 && (!export->analysis || analysis_finish(export->analysis) == 0);
}

static void open_store(export_t *export)
{
    const char *folder = export->selection.options.spill_folder;
    struct store *store = export->store = allocate(1, sizeof *store);
    store->events = (pp_store_t){.folder = folder, .memory = STORE_MEMORY};
    store->counters.sorter =
        pp_sorter_new((1 + export->nb_counters) * sizeof(int64_t), 1, EXPORT_SORT_MEMORY, folder);
    store->link_ends.sorter = pp_sorter_new(sizeof(link_end_t), 1, EXPORT_SORT_MEMORY, folder);
    need_memory(store->counters.sorter && store->link_ends.sorter);
    export_spilled(export, pp_store_flush(&store->events));
}

/* The workers are the report's. A run without tasks keeps those that have outermost spans. */
static void adopt_workers(export_t *export)
{
    if (!export->analysis || !export->analysis->tally.tasks)
        return;
    const workers_t *workers = &export->analysis->workers;
    for (size_t i = 0; i < workers->streams.count; i++) {
        const stream_figures_t *stream = &workers->streams.items[i];
        size_t first = export->ranks.items[stream->rank].first_stream;
        export->streams.items[first + (size_t)stream->definition->id].is_worker = stream->is_worker;
    }
}

static void complete_definitions(export_t *export)
{
    if (export->begin > export->end)
        export->begin = export->end = 0;
    for (size_t i = 0; i < export->streams.count; i++) {
        export->streams.items[i].first_lane = export->nb_lanes;
        export->nb_lanes += export->streams.items[i].nb_lanes;
    }
}

static lane_limits_t lane_limits(const export_t *export, const export_format_t *format)
{
    size_t share = EXTRA_BUDGET / MAX(export->streams.count, 1);
    uint32_t extra = MIN(MAX(share, FEWEST_EXTRA), MOST_EXTRA);
    return (lane_limits_t){format->most_depth, format->has_costly_lanes ? extra : 0};
}

bool store_fill(export_t *export, const export_format_t *format)
{
    filler_t filler = {export, format, allocate(export->streams.count, sizeof *filler.streams),
                       allocate(1 + export->nb_counters, sizeof(int64_t))};
    for (size_t i = 0; i < export->streams.count; i++)
        filler.streams[i].lanes.limits = lane_limits(export, format);
    export->begin = INT64_MAX;
    export->end = INT64_MIN;
    open_store(export);
    bool worked = read_items(&filler);
    for (size_t i = 0; i < export->streams.count; i++)
        lanes_free(&filler.streams[i].lanes);
    free(filler.streams);
    free(filler.counter_record);
    if (!worked)
        return false;
    complete_definitions(export);
    adopt_workers(export);
    store_rewind(export);
    attributes_name(export);
    return true;
}

void store_free(struct store *store)
{
    if (!store)
        return;
    pp_store_free(&store->events);
    pp_sorter_free(store->counters.sorter);
    pp_sorter_free(store->link_ends.sorter);
    free(store);
}

/* ---- Handing out ---- */

static void advance(export_t *export, by_row_t *records)
{
    const void *record;
    records->next =
        export_spilled(export, pp_sorter_next(records->sorter, &record)) ? record : NULL;
}

/* The next unused record of a row, or NULL. */
static const int64_t *seek_row(export_t *export, by_row_t *records, int64_t row)
{
    while (records->next && *records->next < row)
        advance(export, records);
    return records->next && *records->next == row ? records->next : NULL;
}

void store_rewind(export_t *export)
{
    struct store *store = export->store;
    store->reader = (pp_store_reader_t){.store = &store->events};
    store->event.sequence = store->path_positions[0] = store->path_positions[1] = 0;
    pp_sorter_rewind(store->counters.sorter);
    pp_sorter_rewind(store->link_ends.sorter);
    advance(export, &store->counters);
    advance(export, &store->link_ends);
}

static void read_bytes(export_t *export, void *data, size_t size)
{
    _Static_assert(PARSEC_PROF_MAX_PAYLOAD <= PP_STORE_READ, "a payload is read at once");
    pp_store_reader_t *reader = &export->store->reader;
    if (size && !pp_store_more(reader, size))
        export_spilled(export, reader->store->error);
    memcpy(data, reader->cursor.at, size);
    reader->cursor.at += size;
}

static void read_event(export_t *export, event_t *event)
{
    read_bytes(export, &event->place, sizeof event->place);
    read_bytes(export, &event->item, ITEM_HEAD_SIZE);
    read_bytes(export, &event->item.span, item_body_size(event->item.kind));
    event_locate(export, event);
    const void **payloads[2];
    for (size_t i = 0, count = item_payloads(&event->item, payloads); i < count; i++) {
        if (!*payloads[i])
            continue;
        *payloads[i] = export->store->payloads[i];
        read_bytes(export, export->store->payloads[i],
                   export->types.items[event->type].definition->payload_size);
    }
}

static unsigned find_paths(export_t *export, int64_t row)
{
    unsigned paths = 0;
    for (analysis_path_t path = 0; export->analysis && path <= ANALYSIS_REAL_PATH; path++) {
        size_t count, *at = &export->store->path_positions[path];
        const int64_t *rows = analysis_path_rows(export->analysis, path, &count);
        while (*at < count && rows[*at] < row)
            ++*at;
        paths |= (unsigned)(*at < count && rows[*at] == row) << path;
    }
    return paths;
}

const event_t *store_next(export_t *export)
{
    struct store *store = export->store;
    event_t *event = &store->event;
    if (event->sequence == store->nb_events || ferror_unlocked(export->output.stream))
        return NULL;
    read_event(export, event);
    if (++event->sequence % 16384 == 0)
        pp_progress("writing", (double)event->sequence / (double)store->nb_events);
    event->paths = 0;
    event->counters = NULL;
    if (event->item.kind == DBP_ITEM_GAP) {
        event->begin = MIN(MAX(event->begin, export->begin), export->end);
        event->end = MIN(MAX(event->end, event->begin), export->end);
    } else if (event->item.kind == DBP_ITEM_SPAN && !event->place.unfinished) {
        const int64_t *counters = seek_row(export, &store->counters, event->item.span.row);
        event->counters = counters ? counters + 1 : NULL;
        event->paths = find_paths(export, event->item.span.row);
    }
    return event;
}

const link_end_t *store_next_link(export_t *export)
{
    struct store *store = export->store;
    const event_t *event = &store->event;
    link_end_t *end = &store->link_end;
    if (event->item.kind != DBP_ITEM_SPAN ||
        !seek_row(export, &store->link_ends, event->item.span.row))
        return NULL;
    memcpy(end, store->link_ends.next, sizeof *end);
    advance(export, &store->link_ends);
    end->time = MIN(MAX(end->time, event->begin), event->end);
    return end;
}

bool event_rate(const event_t *event, uint32_t counter, double *rate)
{
    if (!event->place.outermost || !event->counters || event->end == event->begin ||
        event->counters[counter] == PARSEC_PROF_NOT_READ)
        return false;
    *rate = 1e9 * (double)event->counters[counter] / (double)(event->end - event->begin);
    return true;
}

const char *link_end_name(const link_end_t *end)
{
    if (end->kind != PARSEC_PROF_LINK_MESSAGE)
        return pp_link_kind_name(end->kind);
    return end->arrives ? "receive" : "send";
}
