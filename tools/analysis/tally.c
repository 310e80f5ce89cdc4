/* The figures of each type. The spans of a suspended task or region count as one instance. */
#include "tools/analysis/workspace.h"

#include "tools/dbpreader/field.h"
#include <fnmatch.h>

typedef struct {
    uint64_t id;
    int32_t type, taskpool;
} identity_t;

typedef struct {
    instance_t instance;
    int64_t end;
    uint32_t task;
} suspended_t;

bool type_matches(const dbp_type_t *type, const char *pattern)
{
    const char *prefix_end = strstr(type->name, "::");
    return !strcmp(pattern, type->name) || !fnmatch(pattern, type->name, 0) ||
           (prefix_end && !fnmatch(pattern, prefix_end + 2, 0));
}

parsec_prof_role_t role_of_roleless(const dbp_run_t *run)
{
    const dbp_type_t *type;
    for (size_t i = 0; (type = dbp_run_type(run, i)); i++)
        if (type->role == PARSEC_PROF_ROLE_TASK)
            return PARSEC_PROF_ROLE_NONE;
    return PARSEC_PROF_ROLE_TASK;
}

/* The last match wins, so that a class can be excepted from a glob. */
static double factor_for(const dbp_type_t *type, const analysis_factor_t *factors, size_t count)
{
    while (count--)
        if (type_matches(type, factors[count].pattern))
            return factors[count].value;
    return 0;
}

void tally_begin(analysis_t *analysis)
{
    const analysis_options_t *options = &analysis->options;
    tally_t *tally = &analysis->workspace->tally;
    tally->suspended = PP_MAP(identity_t, suspended_t);
    tally->taskpools = PP_MAP(int32_t, size_t);
    tally->spans = tally->calls = (extent_t){INT64_MAX, INT64_MIN};
    tally->first_task = INT64_MAX;
    analysis->nb_counters = dbp_run_nb_counters(analysis->run);

    parsec_prof_role_t default_role = role_of_roleless(analysis->run);
    const dbp_type_t *type;
    for (size_t i = 0; (type = dbp_run_type(analysis->run, i)); i++) {
        type_figures_t figures = {
            .type = type,
            .role = type->role == PARSEC_PROF_ROLE_NONE ? default_role : type->role,
            .flops = factor_for(type, options->flops, options->nb_flops),
            .speedup = factor_for(type, options->speedups, options->nb_speedups),
            .group_field = pp_type_field(type, options->group_by),
        };
        if (figures.group_field ||
            (figures.role == PARSEC_PROF_ROLE_TASK && groups_by_taskpool(options->group_by)))
            figures.group_by = figures.group_field ? figures.group_field->name : "taskpool";
        if (!allocated(analysis, pp_array_add(&analysis->types, figures)))
            return;
    }
}

void instance_keep_payload(analysis_t *analysis, instance_t *instance, const void *payload)
{
    size_t size = analysis->types.items[instance->type].type->payload_size;
    if (payload && (instance->payload || (instance->payload = allocate(analysis, size, 1))))
        memcpy(instance->payload, payload, size);
}

void instances_free(instances_t *instances)
{
    for (size_t i = 0; i < instances->count; i++)
        free(instances->items[i].payload);
    pp_array_free(instances);
}

static void keep_if_slow(analysis_t *analysis, instances_t *slowest, const instance_t *instance)
{
    if (slowest->count == MAX_SLOWEST) {
        if (instance->duration <= slowest->items[MAX_SLOWEST - 1].duration)
            return;
        free(slowest->items[--slowest->count].payload);
    }
    if (!allocated(analysis, pp_array_reserve(slowest, MAX_SLOWEST)))
        return;
    instance_t *place = &slowest->items[slowest->count++];
    for (; place > slowest->items && place[-1].duration < instance->duration; place--)
        place[0] = place[-1];
    *place = *instance;
    place->payload = NULL;
    instance_keep_payload(analysis, place, instance->payload);
}

static void count_instance(analysis_t *analysis, const instance_t *instance, int64_t end)
{
    type_figures_t *figures = &analysis->types.items[instance->type];
    allocated(analysis, distribution_add(&figures->durations, instance->duration));
    if (figures->group_by)
        groups_add(analysis, instance);
    if (figures->role == PARSEC_PROF_ROLE_TASK) {
        taskpools_add(analysis, instance, end);
        figures->blocked += end - instance->begin; /* less the running time, in the end */
        keep_if_slow(analysis, &analysis->slowest, instance);
    } else if (figures->role == PARSEC_PROF_ROLE_REGION) {
        keep_if_slow(analysis, &analysis->workspace->tally.slowest_regions, instance);
    }
}

static void count_suspended(analysis_t *analysis, suspended_t *suspended)
{
    count_instance(analysis, &suspended->instance, suspended->end);
    free(suspended->instance.payload);
    suspended->instance.payload = NULL;
}

static uint32_t add_fragment(analysis_t *analysis, const dbp_span_t *span, const instance_t *part)
{
    pp_map_t *map = &analysis->workspace->tally.suspended;
    identity_t identity = {span->id, span->type, span->taskpool};
    bool is_new;
    suspended_t *suspended = pp_map_put(map, &identity, &is_new);
    if (!allocated(analysis, suspended))
        return analysis->workspace->timeline.nb_pieces;
    if (!is_new && !(span->state & DBP_SPAN_RESUMED)) {
        count_suspended(analysis, suspended); /* it never resumed, and its identity is reused */
        is_new = true;
    }
    if (is_new) {
        *suspended = (suspended_t){*part, span->end, analysis->workspace->timeline.nb_pieces};
        suspended->instance.payload = NULL;
    } else {
        suspended->instance.duration += part->duration;
        suspended->end = most(suspended->end, span->end);
    }
    instance_keep_payload(analysis, &suspended->instance, part->payload);
    uint32_t task = suspended->task;
    if (!(span->state & DBP_SPAN_SUSPENDED)) {
        count_suspended(analysis, suspended);
        pp_map_remove(map, suspended);
    }
    return task;
}

static void extend(extent_t *extent, const dbp_span_t *span)
{
    extent->begin = least(extent->begin, span->begin);
    extent->end = most(extent->end, span->end);
}

uint32_t tally_span(analysis_t *analysis, const dbp_span_t *span)
{
    workspace_t *workspace = analysis->workspace;
    type_figures_t *figures = &analysis->types.items[span->type];
    const rank_figures_t *rank = &analysis->ranks.items[workspace->rank];
    figures->spans++;
    extend(&workspace->tally.spans, span);
    if (figures->role == PARSEC_PROF_ROLE_TASK) {
        workspace->tally.first_task = least(workspace->tally.first_task, span->begin);
    } else if (figures->role == PARSEC_PROF_ROLE_COMMUNICATION &&
               rank->node->streams[span->stream].role == PARSEC_PROF_STREAM_WORKER) {
        extend(&workspace->tally.calls, span);
    }
    instance_t instance = {
        .begin = span->begin,
        .duration = span->end - span->begin,
        .id = span->id,
        .rank = rank->node->rank,
        .stream = span->stream,
        .taskpool = span->taskpool,
        .type = span->type,
        .payload = (void *)(span->end_payload ? span->end_payload : span->begin_payload),
    };
    if (span->state & (DBP_SPAN_RESUMED | DBP_SPAN_SUSPENDED))
        return add_fragment(analysis, span, &instance);
    count_instance(analysis, &instance, span->end);
    return workspace->timeline.nb_pieces;
}

void tally_counters(analysis_t *analysis, const dbp_counters_t *counters)
{
    type_figures_t *figures = &analysis->types.items[counters->type];
    if (!figures->counters &&
        !(figures->counters = allocate(analysis, analysis->nb_counters, sizeof(counter_sum_t))))
        return;
    for (size_t i = 0; i < analysis->nb_counters; i++)
        if (counters->values[i] != PARSEC_PROF_NOT_READ) {
            figures->counters[i].sum += counters->values[i];
            figures->counters[i].spans++;
        }
}

void tally_end_rank(analysis_t *analysis)
{
    pp_map_t *map = &analysis->workspace->tally.suspended;
    suspended_t *suspended;
    for (size_t position = 0; (suspended = pp_map_next(map, &position));)
        count_suspended(analysis, suspended);
    pp_map_free(map);
}

static int compare_types(const void *first, const void *second, void *types)
{
    const type_figures_t *a = (type_figures_t *)types + *(const uint32_t *)first;
    const type_figures_t *b = (type_figures_t *)types + *(const uint32_t *)second;
    int order = PP_COMPARE(b->role == PARSEC_PROF_ROLE_TASK, a->role == PARSEC_PROF_ROLE_TASK);
    if (!order)
        order = PP_COMPARE(b->durations.total, a->durations.total);
    return order ? order : PP_COMPARE(a, b);
}

static void set_elapsed(analysis_t *analysis)
{
    const tally_t *tally = &analysis->workspace->tally;
    analysis->has_only_calls = !analysis->tasks && tally->calls.begin <= tally->calls.end;
    extent_t window = analysis->has_only_calls ? tally->calls : tally->spans;
    if (analysis->tasks)
        window = (extent_t){tally->first_task, INT64_MIN};
    for (size_t i = 0; i < analysis->ranks.count; i++)
        window.end = most(window.end, analysis->ranks.items[i].last_task_end);
    if (window.begin > window.end)
        return;
    analysis->begin = window.begin;
    analysis->elapsed = window.end - window.begin;
    analysis->startup = window.begin - tally->spans.begin;
    analysis->shutdown = tally->spans.end - window.end;
}

void tally_finish(analysis_t *analysis)
{
    tally_t *tally = &analysis->workspace->tally;
    for (uint32_t i = 0; i < analysis->types.count; i++) {
        type_figures_t *figures = &analysis->types.items[i];
        distribution_close(&figures->durations);
        if (figures->spans)
            allocated(analysis, pp_array_add(&analysis->type_order, i));
        if (figures->role == PARSEC_PROF_ROLE_TASK) {
            figures->blocked -= figures->running;
            analysis->work += figures->running;
            analysis->tasks += figures->durations.count;
        }
    }
    if (analysis->type_order.count)
        qsort_r(analysis->type_order.items, analysis->type_order.count, sizeof(uint32_t),
                compare_types, analysis->types.items);
    if (!analysis->slowest.count) {
        analysis->slowest = tally->slowest_regions;
        tally->slowest_regions = (instances_t){0};
    }
    set_elapsed(analysis);
}

void tally_free(analysis_t *analysis)
{
    tally_t *tally = &analysis->workspace->tally;
    tally_end_rank(analysis);
    for (size_t i = 0; i < analysis->types.count; i++) {
        distribution_close(&analysis->types.items[i].durations);
        free(analysis->types.items[i].counters);
    }
    for (size_t i = 0; i < analysis->groups.count; i++)
        distribution_close(&analysis->groups.items[i].durations);
    pp_array_free(&analysis->types);
    pp_array_free(&analysis->type_order);
    pp_array_free(&analysis->groups);
    instances_free(&analysis->slowest);
    instances_free(&tally->slowest_regions);
    pp_map_free(&tally->groups);
    pp_map_free(&tally->taskpools);
    pp_array_free(&analysis->taskpools);
    pp_names_free(&tally->group_texts);
}
