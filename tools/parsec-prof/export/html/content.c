/* Decides what becomes of each event: a record of its own, or a share of a bin. */
#include "tools/parsec-prof/export/html/content.h"

#include "base/storage/bytes.h"
#include "base/text/safe_text.h"
#include "tools/parsec-prof/export/events/attributes.h"

#include <sys/param.h>

/* ---- Records ----
 *
 * Deflates the page's records as they come, into a buffer of fixed size. */

/* The page holds the records unpacked, so their size counts even where they pack well. */
enum { MOST_UNPACKED = 64 << 20, BATCH = 64 << 10, DEFLATE_LEVEL = 4 };

void records_open(records_t *records, size_t capacity)
{
    *records = (records_t){.packed = malloc(capacity)};
    records->stream.next_out = records->packed;
    records->stream.avail_out = capacity;
    need_memory(records->packed && deflateInit(&records->stream, DEFLATE_LEVEL) == Z_OK);
}

bool records_pack(records_t *records, bool is_last)
{
    if (!records->is_too_big && (is_last || records->pending.count >= BATCH)) {
        records->stream.next_in = records->pending.items;
        records->stream.avail_in = records->pending.count;
        deflate(&records->stream, is_last ? Z_FINISH : Z_NO_FLUSH);
        records->pending.count = 0;
        records->is_too_big =
            !records->stream.avail_out || records->stream.total_in > MOST_UNPACKED;
    }
    return !records->is_too_big;
}

size_t records_size(const records_t *records)
{
    return records->stream.total_in + records->pending.count;
}

void records_int(records_t *records, int64_t value)
{
    buffer_uint(&records->pending, pp_zigzag((uint64_t)value));
}

void records_free(records_t *records)
{
    deflateEnd(&records->stream);
    free(records->packed);
    pp_array_free(&records->pending);
}

/* ---- The grid ----
 *
 * Sums up spans per line of the page and bin of time: how many began, and which types took it.
 * A cell keeps its few heaviest types by name, and the time of the others as "other types". */

typedef struct grid grid_t;

enum { NAMED_PARTS = 6, NB_PARTS = NAMED_PARTS + 2 };

typedef struct {
    uint32_t count;
    uint16_t keys[NB_PARTS]; /* twice the type, plus 1 if outermost */
    float times[NB_PARTS];   /* 0 where a part is unused */
} cell_t;

struct grid {
    const plan_t *plan;
    cell_t *cells;
    bool *is_used; /* per line */
    /* Per stream, how far its last depth and its last lane are covered. These lines take all deeper
     * spans and all further lanes, and each stretch of time is to count once. */
    int64_t (*covered)[2];
};

/* NULL is ignored. */
static void grid_free(grid_t *grid)
{
    if (!grid)
        return;
    free(grid->cells);
    free(grid->is_used);
    free(grid->covered);
    free(grid);
}

static grid_t *grid_new(const plan_t *plan)
{
    grid_t *grid = allocate(1, sizeof *grid);
    grid->plan = plan;
    grid->cells = allocate((size_t)plan->nb_lines * plan->nb_bins, sizeof *grid->cells);
    grid->is_used = allocate(plan->nb_lines, sizeof *grid->is_used);
    grid->covered = allocate(plan->export->streams.count, sizeof *grid->covered);
    return grid;
}

static void add_time(const grid_t *grid, cell_t *cell, uint16_t key, float time)
{
    size_t lightest = 0;
    for (size_t i = 0; i < NAMED_PARTS; i++) {
        if (cell->keys[i] == key) {
            cell->times[i] += time;
            return;
        }
        lightest = cell->times[i] < cell->times[lightest] ? i : lightest;
    }
    bool evicts = time > cell->times[lightest];
    size_t outermost = (evicts ? cell->keys[lightest] : key) & 1;
    cell->keys[NAMED_PARTS + outermost] = 2 * grid->plan->types.count + outermost;
    cell->times[NAMED_PARTS + outermost] += evicts ? cell->times[lightest] : time;
    if (evicts) {
        cell->keys[lightest] = key;
        cell->times[lightest] = time;
    }
}

/* Takes a span or a mark. */
static void grid_add(grid_t *grid, const event_t *event)
{
    const plan_t *plan = grid->plan;
    const track_t *track = plan_track(plan, event);
    uint32_t line = track_line(track, event);
    cell_t *cells = &grid->cells[(size_t)(track->first_line + line) * plan->nb_bins];
    uint16_t key = 2 * plan->number_of_type[event->type] + event->place.outermost;
    int64_t begin = MAX(plan_time(plan, event->begin), 0);
    int64_t end = MIN(plan_time(plan, event->end), plan->duration);
    cell_t *first = &cells[plan_bin(begin, plan->bin, plan->nb_bins)];
    grid->is_used[track->first_line + line] = true;
    first->count += first->count < UINT32_MAX;
    if (end <= begin)
        add_time(grid, first, key, 1e-3f);
    if (!event->place.outermost &&
        (line + 1 == track->nb_depths || line + 1 == track->nb_depths + track->nb_lanes)) {
        int64_t *covered = &grid->covered[event->stream][event->place.lane > 0];
        begin = MAX(begin, *covered);
        *covered = MAX(end, *covered);
    }
    for (int64_t bin = begin / plan->bin, stop; begin < end; begin = stop, bin++) {
        stop = MIN(end, (bin + 1) * plan->bin);
        add_time(grid, &cells[bin], key, (float)(stop - begin));
    }
}

/* Rounding errors are carried from part to part and from cell to cell, so that sums stay right. */
static void write_cell(const cell_t *cell, double capacity, double errors[2], buffer_t *out)
{
    size_t nb_parts = 0;
    for (size_t i = 0; i < NB_PARTS; i++)
        nb_parts += cell->times[i] > 0;
    buffer_uint(out, cell->count);
    buffer_uint(out, nb_parts);
    for (size_t i = 0; i < NB_PARTS; i++) {
        if (cell->times[i] == 0)
            continue;
        double *error = &errors[cell->keys[i] & 1];
        *error += 1000 * (double)cell->times[i] / capacity;
        uint64_t share = (uint64_t)MAX(*error + 0.5, 0);
        *error -= (double)share;
        buffer_uint(out, cell->keys[i]);
        buffer_uint(out, share);
    }
}

static void grid_write(const grid_t *grid, records_t *records)
{
    const plan_t *plan = grid->plan;
    for (size_t i = 0; i < plan->tracks.count; i++) {
        const track_t *track = &plan->tracks.items[i];
        for (uint32_t line = 0; line < track->nb_depths + track->nb_lanes + track->has_marks;
             line++) {
            if (!grid->is_used[track->first_line + line] || !records_pack(records, false))
                continue;
            const cell_t *cells = &grid->cells[(size_t)(track->first_line + line) * plan->nb_bins];
            double errors[2] = {0};
            buffer_uint(&records->pending, RECORD_CELLS);
            buffer_uint(&records->pending, i);
            buffer_uint(&records->pending, track_level(track, line));
            for (size_t bin = 0; bin < plan->nb_bins; bin++)
                write_cell(&cells[bin], (double)plan->bin * track->nb_streams, errors,
                           &records->pending);
        }
    }
}

/* ---- The content ---- */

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
    for (value_t attribute; attribute_next(&cursor, &attribute);) {
        if (cursor.key >= content->plan.nb_keys)
            continue;
        buffer_uint(out, cursor.key);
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
    buffer_uint(out, (event->place.outermost ? SPAN_OUTERMOST : 0) |
                         (paths & ON_CRITICAL_PATH ? SPAN_CRITICAL : 0) |
                         (paths & ON_REAL_PATH ? SPAN_TAKEN : 0) |
                         (event->place.unfinished ? SPAN_UNFINISHED : 0) |
                         (event->item.kind == DBP_ITEM_MARK ? SPAN_MARK : 0));
    records_int(&content->records, begin - content->last_begin);
    buffer_uint(out, plan_time(plan, event->end) - begin);
    size_t start = out->count;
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
    if (!plan_make(plan, export, attempt))
        return false;
    records_open(records, capacity);
    charts_open(&content->charts, plan);
    if (plan->detail == DETAIL_BINNED)
        content->grid = grid_new(plan);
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
    return records_pack(records, true);
}

void content_free(content_t *content)
{
    grid_free(content->grid);
    charts_free(&content->charts);
    records_free(&content->records);
    plan_free(&content->plan);
}
