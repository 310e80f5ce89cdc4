/* Folds the sorted facts into instances. One is born when its task is created, or else at a span
 * that resumes nothing; resumed spans extend it. */
#include "tools/dbpreader/links/links.h"

static bool same_task(const task_key_t *a, const task_key_t *b)
{
    return a->id == b->id && a->place == b->place && a->taskpool == b->taskpool;
}

static bool is_later(const task_key_t *a, const task_key_t *b)
{
    if (a->id != b->id)
        return a->id > b->id;
    if (a->place != b->place)
        return a->place > b->place;
    return a->taskpool != b->taskpool ? a->taskpool > b->taskpool : a->time > b->time;
}

static int next_fact(instances_t *instances)
{
    const void *fact;
    int status;
    do {
        fact = NULL;
        status = pp_sorter_next(instances->facts, &fact);
        instances->fact = fact;
    } while (fact && instances->by_span && instances->fact->type < 0);
    return status < 0 ? status : 0;
}

static bool extends(const instances_t *instances, const instance_t *instance, const fact_t *fact)
{
    return fact && !instances->by_span && same_task(&fact->key, &instance->key) &&
           fact->type >= 0 && (!instance->has_spans || fact->is_resumed);
}

static void absorb(instance_t *instance, const fact_t *fact)
{
    if (fact->type < 0) {
        instance->is_announced = true;
        return;
    }
    if (!instance->has_spans) {
        instance->has_spans = true;
        instance->type = fact->type;
        instance->first_row = fact->row;
        instance->begin = fact->key.time;
    }
    instance->last_row = fact->row;
    instance->end = fact->end;
}

static int step(instances_t *instances)
{
    instance_t *next = &instances->after;
    instances->before = *next;
    *next = (instance_t){.exists = instances->fact != NULL};
    if (!instances->fact)
        return 0;
    next->key = instances->fact->key;
    int status;
    do {
        absorb(next, instances->fact);
        status = next_fact(instances);
    } while (status == 0 && extends(instances, next, instances->fact));
    return status;
}

int dbp_instances_start(instances_t *instances, pp_sorter_t *facts, bool by_span)
{
    *instances = (instances_t){.facts = facts, .by_span = by_span};
    pp_sorter_rewind(facts);
    int status = next_fact(instances);
    return status < 0 ? status : step(instances);
}

static const instance_t *if_of_task(const instance_t *instance, const task_key_t *key)
{
    return instance->exists && same_task(&instance->key, key) ? instance : NULL;
}

int dbp_instances_seek(instances_t *instances, const task_key_t *key, const instance_t **before,
                       const instance_t **after)
{
    int status = 0;
    while (status == 0 && instances->after.exists && !is_later(&instances->after.key, key))
        status = step(instances);
    *before = if_of_task(&instances->before, key);
    *after = if_of_task(&instances->after, key);
    return status;
}
