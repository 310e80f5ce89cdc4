/* Hands out the stored events, joining counters, links and paths to the spans by their rows. */
#include "tools/cli/console.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/spill.h"

#include <errno.h>
#include <sys/param.h>

size_t item_body_size(dbp_item_kind_t kind)
{
    static const size_t sizes[] = {[DBP_ITEM_SPAN] = sizeof(dbp_span_t),
                                   [DBP_ITEM_MARK] = sizeof(dbp_mark_t),
                                   [DBP_ITEM_SAMPLE] = sizeof(dbp_sample_t),
                                   [DBP_ITEM_GAP] = sizeof(dbp_gap_t),
                                   [DBP_ITEM_LINK] = sizeof(dbp_link_t)};
    return kind < sizeof sizes / sizeof *sizes ? sizes[kind] : 0;
}

size_t item_payloads(dbp_item_t *item, const void **slots[2])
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

void event_locate(const export_t *export, event_t *event)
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

static void advance(export_t *export, by_row_t *records)
{
    const void *record;
    int status = pp_sorter_next(records->sorter, &record);
    records->next = export_spilled(export, status) && status ? record : NULL;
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
    rewind(store->events);
    store->event.sequence = store->path_positions[0] = store->path_positions[1] = 0;
    pp_sorter_rewind(store->counters.sorter);
    pp_sorter_rewind(store->link_ends.sorter);
    advance(export, &store->counters);
    advance(export, &store->link_ends);
}

static bool read_bytes(export_t *export, void *data, size_t size)
{
    return fread_unlocked(data, 1, size, export->store->events) == size ||
           export_spilled(export, -EIO);
}

static bool read_event(export_t *export, event_t *event)
{
    if (!read_bytes(export, &event->place, sizeof event->place) ||
        !read_bytes(export, &event->item, ITEM_HEAD_SIZE) ||
        !read_bytes(export, &event->item.span, item_body_size(event->item.kind)))
        return false;
    event_locate(export, event);
    const void **payloads[2];
    for (size_t i = 0, count = item_payloads(&event->item, payloads); i < count; i++) {
        if (!*payloads[i])
            continue;
        *payloads[i] = export->store->payloads[i];
        if (!read_bytes(export, export->store->payloads[i],
                        export->types.items[event->type].definition->payload_size))
            return false;
    }
    return true;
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
    if (export->failed || event->sequence == store->nb_events ||
        ferror_unlocked(export->output.stream) || !read_event(export, event))
        return NULL;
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
    if (!event->place.busy || !event->counters || event->end == event->begin ||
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
