/* Puts the parts of links into their sorters. */
#include "tools/dbpreader/links/links.h"

enum { TASK_KEY_WORDS = sizeof(task_key_t) / 8, HALF_KEY_WORDS = offsetof(half_t, task) / 8 };

static const struct {
    size_t size, key_words, megabytes;
} shapes[NB_SORTERS] = {
    [FACTS] = {sizeof(fact_t), TASK_KEY_WORDS, 8},
    [READINESS] = {sizeof(readiness_t), TASK_KEY_WORDS, 4},
    [SENDS] = {sizeof(half_t), HALF_KEY_WORDS, 4},
    [RECEIVES] = {sizeof(half_t), HALF_KEY_WORDS, 4},
    [TARGETS] = {sizeof(question_t), TASK_KEY_WORDS, 8},
    [SOURCES] = {sizeof(question_t), TASK_KEY_WORDS, 8},
    [LATE_SOURCES] = {sizeof(question_t), TASK_KEY_WORDS, 8},
};

links_t *dbp_links_new(dbp_run_t *run, bool names_tasks)
{
    links_t *links = calloc(1, sizeof *links);
    for (size_t i = 0; links && i < NB_SORTERS; i++) {
        links->sorters[i] = pp_sorter_new(shapes[i].size, shapes[i].key_words,
                                          shapes[i].megabytes << 20, run->options->spill_folder);
        if (!links->sorters[i]) {
            dbp_links_free(links);
            return NULL;
        }
    }
    if (links) {
        links->run = run;
        links->names_tasks = names_tasks;
    }
    return links;
}

void dbp_links_free(links_t *links)
{
    for (size_t i = 0; links && i < NB_SORTERS; i++)
        pp_sorter_free(links->sorters[i]);
    free(links);
}

size_t dbp_links_record_size(size_t sorter)
{
    return shapes[sorter].size;
}

task_key_t dbp_task_key(const links_t *links, const dbp_task_t *task, int64_t time)
{
    int32_t class = task->type < 0 ? -1 : links->run->types.items[task->type].class;
    uint64_t place = (uint64_t)(uint32_t)task->rank << 32 | (uint32_t) class;
    return (task_key_t){(int64_t)task->id, (int64_t)place, task->taskpool, time};
}

static int add_for_task(links_t *links, size_t sorter, const void *record)
{
    return links->names_tasks ? pp_sorter_add(links->sorters[sorter], record) : 0;
}

int dbp_links_add_span(links_t *links, int32_t rank, const dbp_span_t *span)
{
    dbp_task_t task = {
        .id = span->id, .rank = rank, .taskpool = span->taskpool, .type = span->type};
    fact_t fact = {dbp_task_key(links, &task, span->begin), span->end, span->row, span->type,
                   (span->state & DBP_SPAN_RESUMED) != 0};
    return add_for_task(links, FACTS, &fact);
}

/* It is added before a span of the same time that follows it, and sorting keeps that order. */
int dbp_links_add_created(links_t *links, const dbp_task_t *task)
{
    fact_t fact = {.key = dbp_task_key(links, task, task->time), .row = -1, .type = -1};
    return add_for_task(links, FACTS, &fact);
}

/* The key's time is just before, so that a span which begins at once comes after it. */
int dbp_links_add_ready(links_t *links, const dbp_task_t *task, int32_t stream)
{
    readiness_t readiness = {dbp_task_key(links, task, task->time - 1), task->type, stream};
    return add_for_task(links, READINESS, &readiness);
}

int dbp_links_add_half(links_t *links, const half_t *half, bool is_send)
{
    return pp_sorter_add(links->sorters[is_send ? SENDS : RECEIVES], half);
}

int dbp_links_add(links_t *links, const dbp_link_t *link, source_rule_t rule)
{
    int64_t time = rule == SOURCE_TIMELESS ? INT64_MIN : link->to.time;
    question_t question = {dbp_task_key(links, &link->to, time),
                           link->from,
                           link->to,
                           link->bytes,
                           (int32_t)link->kind,
                           (int32_t)rule};
    return add_for_task(links, TARGETS, &question);
}
