/* Chooses the page's window, tracks, types and bins. */
#include "tools/parsec-prof/export/html/plan.h"

#include "base/text/parse.h"

#include <sys/param.h>

/* What a browser draws at a pleasant rate. */
enum { MOST_FULL_EVENTS = 1000000, MOST_BARE_EVENTS = 2000000, MOST_STREAMS = 4096 };

enum { MOST_BINNED_TRACKS = 384, MOST_CELLS = 400000, MOST_BINS = 32768, FEWEST_BINS = 16 };
enum { MOST_NAMES = 4096, MOST_PATH_SPANS = 100000, NB_STREAM_ROLES = 3 };

size_t plan_limit(const plan_t *plan, size_t first_limit)
{
    return MAX(first_limit >> plan->shrink, 2);
}

int64_t plan_time(const plan_t *plan, int64_t time)
{
    const int64_t limit = (int64_t)1 << 53;
    int64_t offset;
    if (__builtin_sub_overflow(time, plan->origin, &offset))
        return time < 0 ? -limit : limit;
    return MIN(MAX(offset, -limit), limit);
}

uint32_t plan_bin(int64_t time, int64_t bin, uint32_t nb_bins)
{
    return time <= 0 ? 0 : MIN(time / bin, nb_bins - 1);
}

/* Spans that overlap the selected window are kept whole, but the page shows just the window. */
static void choose_window(plan_t *plan)
{
    const dbp_options_t *options = &plan->export->selection.options;
    int64_t from = plan->export->begin, to = plan->export->end, limit;
    if (options->from && pp_parse_time(options->from, &limit))
        from = MAX(from, limit);
    if (options->to && pp_parse_time(options->to, &limit))
        to = MIN(to, limit);
    plan->origin = from;
    plan->duration = MAX(plan_time(plan, to), 1);
}

static void widen_track(const plan_t *plan, track_t *track, const export_stream_t *stream)
{
    bool is_binned = plan->detail == DETAIL_BINNED, is_folded = ++track->nb_streams > 1;
    uint32_t depths = is_folded ? 3 : is_binned ? 8 : LEVEL_FIRST_LANE;
    uint32_t lanes = is_folded ? 1 : is_binned ? 8 : LEVEL_MARKS - LEVEL_FIRST_LANE;
    track->nb_depths = MIN(MAX(track->nb_depths, stream->nb_depths), depths);
    track->nb_lanes = MIN(MAX(track->nb_lanes, stream->nb_lanes - 1), lanes);
    track->nb_workers += stream->is_worker;
    track->has_marks |= stream->has_marks;
}

static void choose_tracks(plan_t *plan)
{
    const export_t *export = plan->export;
    size_t most =
        plan->detail == DETAIL_BINNED ? plan_limit(plan, MOST_BINNED_TRACKS) : MOST_STREAMS;
    size_t streams_per_track = howmany(export->streams.count, most);
    plan->ranks_per_group = streams_per_track > 1 ? howmany(export->ranks.count, most / 2) : 1;
    size_t filling[NB_STREAM_ROLES] = {0}; /* each role's newest track, from 1 */
    for (uint32_t i = 0; i < export->streams.count; i++) {
        const export_stream_t *stream = &export->streams.items[i];
        size_t *newest = &filling[stream->role % NB_STREAM_ROLES];
        uint32_t group = stream->rank / plan->ranks_per_group;
        if (!*newest || plan->tracks.items[*newest - 1].group != group ||
            plan->tracks.items[*newest - 1].nb_streams == streams_per_track) {
            need_memory(pp_array_add(&plan->tracks, (track_t){.first_stream = i, .group = group}));
            *newest = plan->tracks.count;
        }
        plan->track_of_stream[i] = *newest - 1;
        widen_track(plan, &plan->tracks.items[*newest - 1], stream);
    }
    for (track_t *track = plan->tracks.items; track < plan->tracks.items + plan->tracks.count;
         track++) {
        track->first_line = plan->nb_lines;
        plan->nb_lines += track->nb_depths + track->nb_lanes + track->has_marks;
    }
}

static int compare_totals(const void *a, const void *b, void *context)
{
    const export_type_t *types = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = PP_COMPARE(types[second].total, types[first].total);
    return order ? order : PP_COMPARE(first, second);
}

static void choose_types(plan_t *plan)
{
    const export_t *export = plan->export;
    for (uint32_t i = 0; i < export->types.count; i++)
        if (export->types.items[i].count)
            need_memory(pp_array_add(&plan->types, i));
    if (plan->types.count)
        qsort_r(plan->types.items, plan->types.count, sizeof *plan->types.items, compare_totals,
                export->types.items);
    plan->types.count = MIN(plan->types.count, plan_limit(plan, MOST_NAMES));
    for (size_t i = 0; i < export->types.count; i++)
        plan->number_of_type[i] = plan->types.count;
    for (size_t i = 0; i < plan->types.count; i++)
        plan->number_of_type[plan->types.items[i]] = i;
}

bool plan_make(plan_t *plan, export_t *export, unsigned attempt)
{
    *plan = (plan_t){.export = export, .detail = MIN(attempt, DETAIL_BINNED)};
    plan->shrink = attempt - plan->detail;
    uint64_t nb_events = export->nb_spans + export->nb_unfinished + export->nb_marks;
    if (plan->detail != DETAIL_BINNED &&
        (export->streams.count > MOST_STREAMS ||
         nb_events > (plan->detail == DETAIL_FULL ? MOST_FULL_EVENTS : MOST_BARE_EVENTS)))
        return false;
    plan->track_of_stream = allocate(export->streams.count, sizeof *plan->track_of_stream);
    plan->number_of_type = allocate(export->types.count, sizeof *plan->number_of_type);
    choose_tracks(plan);
    choose_types(plan);
    choose_window(plan);
    size_t bins = plan_limit(plan, MOST_CELLS) / MAX(plan->nb_lines, 1), critical, taken;
    plan->bin = howmany(plan->duration, (int64_t)MIN(MAX(bins, FEWEST_BINS), MOST_BINS));
    plan->nb_bins = howmany(plan->duration, plan->bin);
    plan->nb_keys = MIN(export->keys.list.count, plan_limit(plan, MOST_NAMES));
    analysis_path_rows(export->analysis, ANALYSIS_CRITICAL_PATH, &critical);
    analysis_path_rows(export->analysis, ANALYSIS_REAL_PATH, &taken);
    plan->shows_paths =
        plan->detail != DETAIL_BINNED || critical + taken <= plan_limit(plan, MOST_PATH_SPANS);
    return true;
}

void plan_free(plan_t *plan)
{
    pp_array_free(&plan->tracks);
    pp_array_free(&plan->types);
    free(plan->track_of_stream);
    free(plan->number_of_type);
}

const track_t *plan_track(const plan_t *plan, const event_t *event)
{
    return &plan->tracks.items[plan->track_of_stream[event->stream]];
}

uint32_t track_line(const track_t *track, const event_t *event)
{
    if (event->item.kind == DBP_ITEM_MARK)
        return track->nb_depths + track->nb_lanes;
    if (event->place.lane)
        return track->nb_depths + MIN(event->place.lane, track->nb_lanes) - 1;
    return MIN(event->place.depth, track->nb_depths - 1);
}

uint32_t track_level(const track_t *track, uint32_t line)
{
    if (line < track->nb_depths)
        return line;
    line -= track->nb_depths;
    return line < track->nb_lanes ? LEVEL_FIRST_LANE + line : LEVEL_MARKS;
}
