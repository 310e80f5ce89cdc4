/* Decides what becomes of each event: a record of its own, or a share of a bin. */
#include "tools/parsec-prof/export/html/content.h"

#include "base/text/safe_text.h"
#include "tools/parsec-prof/export/events/attributes.h"

enum { MOST_GAPS = 20000, MOST_NOTABLE_BYTES = 24 << 20 };

static void put_text(buffer_t *out, const char *text)
{
    char safe[PAGE_TEXT_SIZE];
    buffer_text(out, pp_safe_text(safe, sizeof safe, text));
}

static void write_attributes(content_t *content, const event_t *event)
{
    buffer_t *out = &content->records.pending;
    attribute_cursor_t cursor = {.export = content->plan.export, .event = event};
    for (attribute_t attribute; attribute_next(&cursor, &attribute);) {
        if (attribute.key >= content->plan.nb_keys)
            continue;
        buffer_uint(out, attribute.key);
        if (attribute.kind == VALUE_TEXT)
            put_text(out, attribute.text);
        else
            buffer_text(out, attribute_text(&attribute));
    }
}

static void write_span(content_t *content, const event_t *event, bool with_attributes)
{
    const plan_t *plan = &content->plan;
    const track_t *track = plan_track(plan, event);
    buffer_t *out = &content->records.pending;
    unsigned paths = plan->shows_paths ? event->paths : 0;
    int64_t begin = plan_time(plan, event->begin);
    buffer_uint(out, RECORD_SPAN);
    buffer_uint(out, plan->track_of_stream[event->stream]);
    buffer_uint(out, track_level(track, track_line(track, event)));
    buffer_uint(out, plan->number_of_type[event->type]);
    buffer_uint(out, (event->place.busy ? SPAN_BUSY : 0) |
                         (paths & ON_CRITICAL_PATH ? SPAN_CRITICAL : 0) |
                         (paths & ON_REAL_PATH ? SPAN_TAKEN : 0) |
                         (event->place.unfinished ? SPAN_UNFINISHED : 0) |
                         (event->item.kind == DBP_ITEM_MARK ? SPAN_MARK : 0));
    records_int(&content->records, begin - content->last_begin);
    buffer_uint(out, plan_time(plan, event->end) - begin);
    size_t start = out->bytes.count;
    if (with_attributes)
        write_attributes(content, event);
    buffer_delimit(out, start);
    content->last_begin = begin;
    content->has_spans = true;
}

/* Whether a span deserves its details on a page that cannot have them for all. */
static bool is_notable(const content_t *content, const event_t *event)
{
    const plan_t *plan = &content->plan;
    if (event->paths && plan->shows_paths)
        return true;
    return plan_track(plan, event)->nb_streams == 1 &&
           records_size(&content->records) < plan_limit(plan, MOST_NOTABLE_BYTES) &&
           (event->place.unfinished ||
            plan_time(plan, event->end) - plan_time(plan, event->begin) >= 2 * plan->bin);
}

static void add_span(content_t *content, const event_t *event)
{
    bool has_details = content->plan.detail == DETAIL_FULL || is_notable(content, event);
    if (content->grid && !has_details)
        grid_add(content->grid, event);
    else
        write_span(content, event, has_details);
    charts_add_rates(&content->charts, event);
}

static void add_link(content_t *content, const dbp_link_t *link)
{
    if (content->plan.detail != DETAIL_FULL || link->from.row < 0 || link->to.row < 0)
        return;
    buffer_t *out = &content->records.pending;
    int64_t departure = plan_time(&content->plan, link->from.time);
    buffer_uint(out, RECORD_LINK);
    buffer_uint(out, link->from.row);
    buffer_uint(out, link->to.row);
    buffer_uint(out, link->kind);
    records_int(&content->records, departure - content->last_departure);
    records_int(&content->records, plan_time(&content->plan, link->to.time) - departure);
    buffer_uint(out, link->bytes);
    content->last_departure = departure;
}

static void add_gap(content_t *content, const event_t *event)
{
    const plan_t *plan = &content->plan;
    buffer_t *out = &content->records.pending;
    if (content->nb_gaps == plan_limit(plan, MOST_GAPS))
        return;
    content->nb_gaps++;
    buffer_uint(out, RECORD_GAP);
    buffer_uint(out, plan_track(plan, event)->group);
    records_int(&content->records,
                event->item.gap.stream < 0 ? -1 : (int64_t)plan->track_of_stream[event->stream]);
    records_int(&content->records, plan_time(plan, event->begin));
    records_int(&content->records, plan_time(plan, event->end));
    buffer_uint(out, event->item.gap.count);
    put_text(out, event->item.gap.cause);
}

bool content_gather(content_t *content, export_t *export, unsigned attempt, size_t capacity)
{
    plan_t *plan = &content->plan;
    records_t *records = &content->records;
    *content = (content_t){0};
    if (!plan_make(plan, export, attempt) ||
        !export_allocated(export,
                          records_open(records, capacity) && charts_open(&content->charts, plan) &&
                              (plan->detail != DETAIL_BINNED || (content->grid = grid_new(plan)))))
        return false;
    store_rewind(export);
    for (const event_t *event; records_pack(records, false) && (event = store_next(export));) {
        if (event->item.kind == DBP_ITEM_SAMPLE)
            charts_add_sample(&content->charts, event, records);
        else if (event->item.kind == DBP_ITEM_LINK)
            add_link(content, &event->item.link);
        else if (event->item.kind == DBP_ITEM_GAP)
            add_gap(content, event);
        else
            add_span(content, event);
    }
    if (content->grid)
        grid_write(content->grid, records);
    charts_write(&content->charts, records);
    bool fits = records_pack(records, true);
    return export_allocated(export, !records->pending.failed) && fits && !export->failed;
}

void content_free(content_t *content)
{
    grid_free(content->grid);
    charts_free(&content->charts);
    records_free(&content->records);
    plan_free(&content->plan);
}
