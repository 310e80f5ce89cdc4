/* Splits the instances of a type by the value of a payload field, or by their taskpool. */
#include "tools/analysis/workspace.h"

typedef struct {
    uint64_t bits; /* of the number, or the number of the text */
    uint32_t type, kind;
} group_key_t;

/* Gives a text value the lifetime of the analysis. False if it is new and may not be added. */
static bool intern(analysis_t *analysis, value_t *value, uint64_t *number)
{
    pp_names_t *texts = &analysis->workspace->tally.group_texts;
    int64_t found = pp_names_find(texts, value->text, value->length);
    if (found < 0 && analysis->groups.count < MAX_GROUPS) {
        found = pp_names_add(texts, value->text, value->length);
        allocated(analysis, found >= 0);
    }
    if (found < 0)
        return false;
    value->text = texts->list.items[found].text;
    *number = (uint64_t)found;
    return true;
}

/* The group's index, or NONE. */
static uint32_t find_group(analysis_t *analysis, uint32_t type, value_t value)
{
    pp_map_t *map = &analysis->workspace->tally.groups;
    if (!map->key_size)
        *map = PP_MAP(group_key_t, uint32_t);
    group_key_t key = {value.natural, type, value.kind};
    if (value.kind == VALUE_TEXT && !intern(analysis, &value, &key.bits))
        return NONE;
    uint32_t *index = pp_map_find(map, &key);
    if (index)
        return *index;
    if (analysis->groups.count >= MAX_GROUPS && value.kind != VALUE_OTHERS)
        return NONE;
    if (pp_array_add(&analysis->groups, (group_t){type, value, {0}}))
        index = pp_map_put(map, &key, NULL);
    if (!allocated(analysis, index))
        return NONE;
    return *index = (uint32_t)analysis->groups.count - 1;
}

static value_t group_value(const analysis_t *analysis, const instance_t *instance)
{
    const dbp_field_t *field = analysis->types.items[instance->type].group_field;
    if (field)
        return value_of(analysis->run, field, instance->payload);
    if (instance->taskpool == -1)
        return (value_t){.kind = VALUE_ABSENT};
    return (value_t){.kind = VALUE_UINT, .natural = (uint32_t)instance->taskpool};
}

void groups_add(analysis_t *analysis, const instance_t *instance)
{
    uint32_t type = (uint32_t)instance->type;
    uint32_t index = find_group(analysis, type, group_value(analysis, instance));
    if (index == NONE)
        index = find_group(analysis, type, (value_t){.kind = VALUE_OTHERS});
    if (index != NONE)
        allocated(analysis,
                  distribution_add(&analysis->groups.items[index].durations, instance->duration));
}

static int compare_groups(const void *first, const void *second)
{
    const group_t *a = first, *b = second;
    return a->type != b->type ? PP_COMPARE(a->type, b->type) : value_compare(&a->value, &b->value);
}

void groups_finish(analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->groups.count; i++)
        distribution_close(&analysis->groups.items[i].durations);
    pp_array_sort(&analysis->groups, compare_groups);
}
