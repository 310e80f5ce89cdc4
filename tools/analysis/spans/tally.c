/* The figures of each type, group and taskpool. The spans of a suspended task or region count as
 * one instance. Each span then goes on to sweep.c, which follows its stream through time. */
#include "tools/analysis/passes.h"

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

typedef struct {
    uint64_t bits; /* of the number, or the number of the text */
    uint32_t type, kind;
} group_key_t;

bool type_matches(const dbp_type_t *type, const char *pattern)
{
    return !strcmp(pattern, type->name) || !fnmatch(pattern, type->name, 0) ||
           !fnmatch(pattern, type->short_name, 0);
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

static void add_type(spans_t *pass, type_figures_t figures)
{
    const dbp_type_t *type = figures.type;
    figures.site = pp_type_field_as(type, DBP_FIELD_ROLE_SITE);
    figures.peer = pp_type_field_as(type, DBP_FIELD_ROLE_PEER);
    figures.group = pp_type_field_as(type, DBP_FIELD_ROLE_GROUP);
    figures.round = pp_type_field_as(type, DBP_FIELD_ROLE_ROUND);
    figures.bytes = pp_type_field_as(type, DBP_FIELD_ROLE_BYTES);
    figures.holder = pp_type_field_as(type, DBP_FIELD_ROLE_HOLDER);
    figures.iterations = pp_type_field_as(type, DBP_FIELD_ROLE_ITERATIONS);
    if (figures.site && figures.site->kind != DBP_FIELD_STRING)
        figures.site = NULL;
    place_t place = {(uint32_t)type->index, NONE, NONE, NONE, 0, 0, 0};
    allocated(&pass->error, pp_array_add(&pass->tally->types, figures) &&
                                pp_array_add(&pass->tally->places, place));
}

int spans_begin(spans_t *pass, const analysis_options_t *options)
{
    pass->suspended = PP_MAP(identity_t, suspended_t);
    pass->groups = PP_MAP(group_key_t, uint32_t);
    pass->taskpools = PP_MAP(int32_t, size_t);
    pass->all = (extent_t){INT64_MAX, INT64_MIN};
    pass->startup.latest = pass->shutdown.latest = (extent_t){INT64_MIN, INT64_MIN};
    pass->tally->has_own_code = clock_expects_own_code(pass->run);
    pass->first_task = INT64_MAX;
    pass->tally->nb_counters = dbp_run_nb_counters(pass->run);

    parsec_prof_role_t default_role = role_of_roleless(pass->run);
    const dbp_type_t *type;
    for (size_t i = 0; (type = dbp_run_type(pass->run, i)); i++) {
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
        add_type(pass, figures);
    }
    pass->tally->own_code = (dbp_type_t){.index = (int32_t)pass->tally->types.count,
                                         .name = "own code",
                                         .role = PARSEC_PROF_ROLE_REGION,
                                         .traits = PARSEC_PROF_KIND_THREAD};
    add_type(pass,
             (type_figures_t){.type = &pass->tally->own_code, .role = PARSEC_PROF_ROLE_REGION});
    if (!pass->error && pass->workers->ranks.count)
        sweep_begin_rank(pass);
    return pass->error;
}

bool instance_keep_payload(const tally_t *tally, instance_t *instance, const void *payload)
{
    size_t size = tally->types.items[instance->type].type->payload_size;
    if (payload && (instance->payload || (instance->payload = malloc(size + 1))))
        memcpy(instance->payload, payload, size);
    return !payload || instance->payload;
}

void instances_free(instances_t *instances)
{
    for (size_t i = 0; i < instances->count; i++)
        free(instances->items[i].payload);
    pp_array_free(instances);
}

static void keep_if_slow(spans_t *pass, instances_t *slowest, const instance_t *instance)
{
    if (slowest->count == MAX_SLOWEST) {
        if (instance->duration <= slowest->items[MAX_SLOWEST - 1].duration)
            return;
        free(slowest->items[--slowest->count].payload);
    }
    if (!allocated(&pass->error, pp_array_reserve(slowest, MAX_SLOWEST)))
        return;
    instance_t *place = &slowest->items[slowest->count++];
    for (; place > slowest->items && place[-1].duration < instance->duration; place--)
        place[0] = place[-1];
    *place = *instance;
    place->payload = NULL;
    allocated(&pass->error, instance_keep_payload(pass->tally, place, instance->payload));
}

/* ---- Groups: a type's instances, split by a payload field or by their taskpool ---- */

/* Gives a text value the lifetime of the analysis. False if it is new and may not be added. */
static bool intern(spans_t *pass, value_t *value, uint64_t *number)
{
    pp_names_t *texts = &pass->tally->group_texts;
    int64_t found = pp_names_find(texts, value->text, value->length);
    if (found < 0 && pass->tally->groups.count < MAX_GROUPS) {
        found = pp_names_add(texts, value->text, value->length);
        allocated(&pass->error, found >= 0);
    }
    if (found < 0)
        return false;
    value->text = texts->list.items[found].text;
    *number = (uint64_t)found;
    return true;
}

/* The group's index, or NONE. */
static uint32_t find_group(spans_t *pass, uint32_t type, value_t value)
{
    pp_map_t *map = &pass->groups;
    group_key_t key = {value.natural, type, value.kind};
    if (value.kind == VALUE_TEXT && !intern(pass, &value, &key.bits))
        return NONE;
    uint32_t *index = pp_map_find(map, &key);
    if (index)
        return *index;
    if (pass->tally->groups.count >= MAX_GROUPS && value.kind != VALUE_OTHERS)
        return NONE;
    if (pp_array_add(&pass->tally->groups, (group_t){type, value, {0}}))
        index = pp_map_put(map, &key, NULL);
    allocated(&pass->error, index);
    return index ? (*index = (uint32_t)pass->tally->groups.count - 1) : NONE;
}

static value_t group_value(const spans_t *pass, const instance_t *instance)
{
    const dbp_field_t *field = pass->tally->types.items[instance->type].group_field;
    if (field)
        return value_of(pass->run, field, instance->payload);
    if (instance->taskpool == -1)
        return (value_t){.kind = VALUE_ABSENT};
    return (value_t){.kind = VALUE_UINT, .natural = (uint32_t)instance->taskpool};
}

static void add_to_group(spans_t *pass, const instance_t *instance)
{
    uint32_t type = (uint32_t)instance->type;
    uint32_t index = find_group(pass, type, group_value(pass, instance));
    if (index == NONE)
        index = find_group(pass, type, (value_t){.kind = VALUE_OTHERS});
    if (index != NONE)
        allocated(&pass->error, distribution_add(&pass->tally->groups.items[index].durations,
                                                 instance->duration));
}

static int compare_groups(const void *first, const void *second)
{
    const group_t *a = first, *b = second;
    return a->type != b->type ? PP_COMPARE(a->type, b->type) : value_compare(&a->value, &b->value);
}

/* ---- Taskpools ---- */

/* NULL if the list is full. */
static taskpool_t *find_taskpool(spans_t *pass, const instance_t *task)
{
    if (pass->last_taskpool < pass->tally->taskpools.count &&
        pass->tally->taskpools.items[pass->last_taskpool].id == task->taskpool)
        return &pass->tally->taskpools.items[pass->last_taskpool];
    size_t *index = pp_map_find(&pass->taskpools, &task->taskpool);
    if (!index) {
        taskpool_t first = {task->taskpool, (uint32_t)task->type, .begin = task->begin,
                            .end = task->begin};
        pass->tally->taskpools_cut = pass->tally->taskpools.count == MAX_TASKPOOLS;
        if (pass->tally->taskpools_cut)
            return NULL;
        if (pp_array_add(&pass->tally->taskpools, first))
            index = pp_map_put(&pass->taskpools, &first.id, NULL);
        if (!index) {
            pass->error = -ENOMEM;
            return NULL;
        }
        *index = pass->tally->taskpools.count - 1;
    }
    return &pass->tally->taskpools.items[pass->last_taskpool = *index];
}

static void add_to_taskpool(spans_t *pass, const instance_t *task, int64_t end)
{
    taskpool_t *taskpool = task->taskpool == -1 ? NULL : find_taskpool(pass, task);
    pass->tally->has_task_without_pool |= !taskpool;
    if (!taskpool)
        return;
    uint32_t known = 0;
    while (known < taskpool->nb_classes && taskpool->classes[known] != (uint32_t)task->type)
        known++;
    if (known == taskpool->nb_classes && known < MAX_PHASE_CLASSES)
        taskpool->classes[taskpool->nb_classes++] = (uint32_t)task->type;
    taskpool->tasks++;
    taskpool->time += task->duration;
    taskpool->begin = least(taskpool->begin, task->begin);
    taskpool->end = most(taskpool->end, end);
    if (task->duration > taskpool->longest) {
        taskpool->longest = task->duration;
        taskpool->type = (uint32_t)task->type;
    }
}

static int compare_taskpools(const void *first, const void *second)
{
    const taskpool_t *a = first, *b = second;
    return a->time != b->time ? PP_COMPARE(b->time, a->time) : PP_COMPARE(a->id, b->id);
}

/* ---- Instances and spans ---- */

static void count_instance(spans_t *pass, const instance_t *instance, int64_t end)
{
    type_figures_t *figures = &pass->tally->types.items[instance->type];
    allocated(&pass->error, distribution_add(&figures->durations, instance->duration));
    if (figures->group_by)
        add_to_group(pass, instance);
    if (figures->role == PARSEC_PROF_ROLE_TASK) {
        add_to_taskpool(pass, instance, end);
        figures->interrupted += end - instance->begin; /* less the running time, in the end */
        keep_if_slow(pass, &pass->tally->slowest, instance);
    } else if (figures->role == PARSEC_PROF_ROLE_REGION) {
        keep_if_slow(pass, &pass->slowest_regions, instance);
    }
}

static void count_suspended(spans_t *pass, suspended_t *suspended)
{
    count_instance(pass, &suspended->instance, suspended->end);
    free(suspended->instance.payload);
    suspended->instance.payload = NULL;
}

static void count_all_suspended(spans_t *pass)
{
    pp_map_t *map = &pass->suspended;
    suspended_t *suspended;
    for (size_t position = 0; (suspended = pp_map_next(map, &position));)
        count_suspended(pass, suspended);
    pp_map_free(map);
}

static uint32_t add_fragment(spans_t *pass, const dbp_span_t *span, const instance_t *part)
{
    pp_map_t *map = &pass->suspended;
    identity_t identity = {span->id, span->type, span->taskpool};
    bool is_new;
    suspended_t *suspended = pp_map_put(map, &identity, &is_new);
    if (!allocated(&pass->error, suspended))
        return pass->timeline->nb_pieces;
    if (!is_new && !(span->state & DBP_SPAN_RESUMED)) {
        count_suspended(pass, suspended); /* it never resumed, and its identity is reused */
        is_new = true;
    }
    if (is_new) {
        *suspended = (suspended_t){*part, span->end, pass->timeline->nb_pieces};
        suspended->instance.payload = NULL;
    } else {
        suspended->instance.duration += part->duration;
        suspended->end = most(suspended->end, span->end);
    }
    allocated(&pass->error,
              instance_keep_payload(pass->tally, &suspended->instance, part->payload));
    uint32_t task = suspended->task;
    if (!(span->state & DBP_SPAN_SUSPENDED)) {
        count_suspended(pass, suspended);
        pp_map_remove(map, suspended);
    }
    return task;
}

static void extend(extent_t *extent, const dbp_span_t *span)
{
    extent->begin = least(extent->begin, span->begin);
    extent->end = most(extent->end, span->end);
}

static void note_latest(runtime_span_t *all, const dbp_span_t *span)
{
    all->latest =
        (extent_t){most(all->latest.begin, span->begin), most(all->latest.end, span->end)};
    all->count++;
}

/* Returns the span's task, as the timeline numbers them, if it has the role of one. */
static uint32_t count_span(spans_t *pass, const dbp_span_t *span)
{
    type_figures_t *figures = &pass->tally->types.items[span->type];
    const rank_figures_t *rank = &pass->workers->ranks.items[pass->rank];
    figures->spans++;
    extend(&pass->all, span);
    if (figures->role == PARSEC_PROF_ROLE_TASK)
        pass->first_task = least(pass->first_task, span->begin);
    if (figures->type->traits & PARSEC_PROF_TYPE_STARTUP)
        note_latest(&pass->startup, span);
    if (figures->type->traits & PARSEC_PROF_TYPE_SHUTDOWN)
        note_latest(&pass->shutdown, span);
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
        return add_fragment(pass, span, &instance);
    count_instance(pass, &instance, span->end);
    return pass->timeline->nb_pieces;
}

static void end_rank(spans_t *pass)
{
    sweep_end_rank(pass);
    calls_end_rank(pass);
    count_all_suspended(pass);
    if (++pass->rank < pass->workers->ranks.count)
        sweep_begin_rank(pass);
}

int spans_add(spans_t *pass, int32_t rank, const dbp_span_t *span)
{
    while (pass->workers->ranks.items[pass->rank].node->rank != rank)
        end_rank(pass);
    pass->timeline->nb_rows = span->row + 1;
    sweep_advance(pass, span->begin);
    sweep_span(pass, span, count_span(pass, span));
    return pass->error;
}

int spans_add_counters(spans_t *pass, const dbp_counters_t *counters)
{
    type_figures_t *figures = &pass->tally->types.items[counters->type];
    if (!figures->counters && !(figures->counters = allocate(&pass->error, pass->tally->nb_counters,
                                                             sizeof(counter_sum_t))))
        return -ENOMEM;
    for (size_t i = 0; i < pass->tally->nb_counters; i++)
        if (counters->values[i] != PARSEC_PROF_NOT_READ) {
            figures->counters[i].sum += counters->values[i];
            figures->counters[i].spans++;
        }
    return 0;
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

int spans_finish(spans_t *pass)
{
    tally_t *tally = pass->tally;
    while (pass->rank < pass->workers->ranks.count)
        end_rank(pass);
    for (uint32_t i = 0; i < tally->types.count; i++) {
        type_figures_t *figures = &tally->types.items[i];
        distribution_close(&figures->durations);
        if (figures->spans)
            allocated(&pass->error, pp_array_add(&tally->type_order, i));
        if (figures->role == PARSEC_PROF_ROLE_TASK) {
            figures->interrupted -= figures->running;
            tally->work += figures->running;
            tally->tasks += figures->durations.count;
        }
    }
    if (tally->type_order.count)
        qsort_r(tally->type_order.items, tally->type_order.count, sizeof(uint32_t), compare_types,
                tally->types.items);
    if (!tally->slowest.count) {
        tally->slowest = pass->slowest_regions;
        pass->slowest_regions = (instances_t){0};
    }
    for (size_t i = 0; i < tally->groups.count; i++)
        distribution_close(&tally->groups.items[i].durations);
    pp_array_sort(&tally->groups, compare_groups);
    pp_array_sort(&tally->taskpools, compare_taskpools);
    clock_set(pass);
    sweep_finish(pass);
    return pass->error;
}

void spans_free(spans_t *pass)
{
    tally_t *tally = pass->tally;
    count_all_suspended(pass);
    sweep_free(pass);
    calls_forget(pass);
    for (size_t i = 0; i < tally->types.count; i++) {
        distribution_close(&tally->types.items[i].durations);
        free(tally->types.items[i].counters);
    }
    for (size_t i = 0; i < tally->groups.count; i++)
        distribution_close(&tally->groups.items[i].durations);
    pp_array_free(&tally->types);
    pp_array_free(&tally->type_order);
    pp_array_free(&tally->groups);
    instances_free(&tally->slowest);
    instances_free(&pass->slowest_regions);
    pp_map_free(&pass->groups);
    pp_map_free(&pass->taskpools);
    pp_array_free(&tally->taskpools);
    pp_names_free(&tally->group_texts);
}
