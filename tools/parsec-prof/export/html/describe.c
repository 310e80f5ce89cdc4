/* The JSON that names the page's tracks, types and series, and says what was left out. */
#include "base/text/safe_text.h"
#include "tools/analysis/results.h"
#include "tools/cli/axis.h"
#include "tools/cli/words.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/attributes.h"
#include "tools/parsec-prof/export/html/content.h"
#include "tools/tables/json.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>

static void put_name(json_t *json, const char *key, const char *name)
{
    char safe[PAGE_TEXT_SIZE];
    json_put(json, key, pp_safe_text(safe, sizeof safe, name));
}

PARSEC_PROF_PRINTF(3, 4)
static void put_text(json_t *json, const char *key, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_put(json, key, text);
}

static void describe_type(json_t *json, const char *name, const char *color, const char *role,
                          state_t state, const export_type_t *use)
{
    json_open(json, NULL, '{');
    put_name(json, "name", name);
    json_put(json, "color", color);
    json_put(json, "role", role);
    json_bool(json, "takesOver", state != STATE_REGION && state != NB_STATES);
    json_bool(json, "isActive", state != STATE_REGION && state != STATE_IDLE);
    json_put(json, "count", use->count);
    json_put(json, "total", use->total);
    json_close(json, '}');
}

static void describe_types(json_t *json, const plan_t *plan)
{
    const export_t *export = plan->export;
    json_open(json, "types", '[');
    for (size_t i = 0; i < plan->types.count; i++) {
        const export_type_t *type = &export->types.items[plan->types.items[i]];
        describe_type(json, type->definition->name, type->definition->color,
                      pp_role_name(type->definition->role), state_of_role(type->definition->role),
                      type);
    }
    export_type_t rest = {0};
    for (size_t i = 0; i < export->types.count; i++) {
        if (plan->number_of_type[i] == plan->types.count) {
            rest.count += export->types.items[i].count;
            rest.total += export->types.items[i].total;
        }
    }
    describe_type(json, "other types", "#9AA3B2", "other", NB_STATES, &rest);
    json_close(json, ']');
}

static void describe_groups(json_t *json, const plan_t *plan)
{
    const export_t *export = plan->export;
    json_open(json, "groups", '[');
    for (size_t i = 0; i < export->ranks.count; i += plan->ranks_per_group) {
        const dbp_node_t *first = export->ranks.items[i].node;
        const dbp_node_t *last =
            export->ranks.items[MIN(i + plan->ranks_per_group, export->ranks.count) - 1].node;
        json_open(json, NULL, '{');
        put_text(json, "name", first == last ? "Rank %d" : "Ranks %d–%d", first->rank, last->rank);
        put_name(json, "host", first == last ? first->hostname : "");
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void describe_tracks(json_t *json, const plan_t *plan)
{
    json_open(json, "tracks", '[');
    for (size_t i = 0; i < plan->tracks.count; i++) {
        const track_t *track = &plan->tracks.items[i];
        const export_stream_t *stream = &plan->export->streams.items[track->first_stream];
        const char *role = pp_stream_role_name(stream->role);
        json_open(json, NULL, '{');
        json_put(json, "group", track->group);
        if (track->nb_streams > 1)
            put_text(json, "name", "%" PRIu32 " %s streams", track->nb_streams, role);
        else
            put_name(json, "name", stream->name);
        json_put(json, "role", role);
        json_put(json, "streams", track->nb_streams);
        json_put(json, "workers", track->nb_workers);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void describe_series(json_t *json, const charts_t *charts)
{
    const export_t *export = charts->plan->export;
    char name[EXPORT_NAME_SIZE];
    size_t nb_sampled = charts->nb_types * charts->nb_ranks;
    json_open(json, "series", '[');
    for (size_t i = 0; i < nb_sampled + charts->nb_rates; i++) {
        json_open(json, NULL, '{');
        if (i >= nb_sampled)
            json_put(json, "chart", export_rate_name(export, i - nb_sampled, name));
        else
            put_name(json, "chart",
                     export->types.items[charts->types[i / charts->nb_ranks]].definition->name);
        json_put(json, "label",
                 i >= nb_sampled ? "sum of all workers"
                 : charts->nb_ranks < export->ranks.count
                     ? "range of all ranks"
                     : export_rank_name(export, i % charts->nb_ranks, name));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void describe_losses(json_t *json, const export_t *export)
{
    enum { MOST_MISSED = 8 };
    const losses_t *losses = &export->analysis->losses;
    if (!dbp_run_is_whole(export->selection.run))
        put_text(json, NULL, "The trace is incomplete or damaged. This is what could be read.");
    if (losses->dropped)
        put_text(json, NULL, "The recorder dropped %s.", COUNTED(losses->dropped, "event"));
    for (size_t i = 0; i < losses->missed.count && i < MOST_MISSED; i++) {
        char reason[480];
        put_text(json, NULL, "Missed: %s",
                 pp_safe_text(reason, sizeof reason, losses->missed.items[i].reason));
    }
    if (losses->missed.count > MOST_MISSED)
        put_text(json, NULL, "Missed: %zu more, which `dbpreader check` lists.",
                 losses->missed.count - MOST_MISSED);
}

static void describe_omissions(json_t *json, const content_t *content)
{
    const plan_t *plan = &content->plan;
    const export_t *export = plan->export;
    const char *remedy = "For all details, export a part with --from and --to, --ranks or --types.";
    json_open(json, "notes", '[');
    describe_losses(json, export);
    if (plan->detail == DETAIL_BARE)
        put_text(json, NULL,
                 "This page is a summary: it has every span, but no links, and payloads only for "
                 "long spans. %s",
                 remedy);
    if (plan->detail == DETAIL_BINNED)
        put_text(json, NULL,
                 "This page is a summary: %s are summed up in %" PRIu32 " bins of time%s%s. %s",
                 content->has_spans ? "short spans" : "spans", plan->nb_bins,
                 plan->tracks.count < export->streams.count ? ", with several streams to a row"
                                                            : "",
                 plan->shows_paths ? "" : "; the critical path is too long to show", remedy);
    if (content->charts.samples)
        put_text(json, NULL,
                 "Sampled counters are a summary: their range in each of %" PRIu32 " bins of time.",
                 content->charts.nb_bins);
    if (content->charts.nb_left_out)
        put_text(json, NULL, "%" PRIu32 " counters have no chart. Choose some with --types.",
                 content->charts.nb_left_out);
    if (content->nb_gaps < export->nb_gaps)
        put_text(json, NULL, "Only %" PRIu64 " of the recording's %" PRIu64 " gaps are drawn.",
                 content->nb_gaps, export->nb_gaps);
    if (plan->nb_keys < export->keys.list.count)
        put_text(json, NULL, "%zu payload fields are left out.",
                 export->keys.list.count - plan->nb_keys);
    json_close(json, ']');
}

void content_describe(const void *subject, FILE *out)
{
    const content_t *content = subject;
    const plan_t *plan = &content->plan;
    const export_t *export = plan->export;
    json_t json = {.out = out};
    json_open(&json, NULL, '{');
    put_name(&json, "title", export_title(export));
    put_text(&json, "version", "%d.%d.%d", PARSEC_PROF_VERSION_MAJOR, PARSEC_PROF_VERSION_MINOR,
             PARSEC_PROF_VERSION_PATCH);
    json_put(&json, "timeAxis", pp_axis_name(export->selection.run));
    json_put(&json, "axisText", pp_axis_text(export->selection.run));
    json_put(&json, "origin", plan->origin);
    json_put(&json, "duration", plan->duration);
    json_put(&json, "ranks", export->ranks.count);
    json_put(&json, "streams", export->streams.count);
    json_put(&json, "spans", export->nb_spans);
    json_put(&json, "bin", content->grid ? plan->bin : 0);
    json_put(&json, "bins", plan->nb_bins);
    json_bool(&json, "hasTasks", export->has_tasks);
    json_open(&json, "elapsed", '[');
    json_put(&json, NULL, plan_time(plan, export->analysis->tally.begin));
    json_put(&json, NULL,
             plan_time(plan, export->analysis->tally.begin + export->analysis->tally.elapsed));
    json_close(&json, ']');
    json_open(&json, "keys", '[');
    for (uint32_t i = 0; i < plan->nb_keys; i++)
        json_put(&json, NULL, attribute_name(export, i));
    json_close(&json, ']');
    describe_omissions(&json, content);
    describe_types(&json, plan);
    describe_groups(&json, plan);
    describe_tracks(&json, plan);
    describe_series(&json, &content->charts);
    json_close(&json, '}');
}
