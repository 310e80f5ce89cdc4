/* Joins in stages: messages half to half; links to their targets, then to their sources; and ready
 * times to the span that ran next. Each stage reads one sorter, and may fill a later one. */
#include "tools/dbpreader/links/links.h"

enum { NOT_YET = 2 }; /* a stage's result: it took a record, but has nothing to give for it */

static int next_half(links_t *links, size_t sorter, const half_t **half)
{
    const void *record = NULL;
    int status = pp_sorter_next(links->sorters[sorter], &record);
    *half = record;
    links->nb_done += status > 0;
    return status < 0 ? status : 0;
}

/* In the sorters' order, which reads the two ranks as one word. */
static int compare_halves(const half_t *send, const half_t *receive)
{
    int64_t a[offsetof(half_t, task) / 8], b[sizeof a / 8];
    memcpy(a, send, sizeof a);
    memcpy(b, receive, sizeof b);
    for (size_t i = 0; i < sizeof a / 8; i++)
        if (a[i] != b[i])
            return PP_COMPARE(a[i], b[i]);
    return 0;
}

static dbp_task_t unknown_task(int32_t rank, int64_t time)
{
    return (dbp_task_t){.row = -1, .time = time, .rank = rank, .taskpool = -1, .type = -1};
}

int dbp_links_next_message(links_t *links, dbp_link_t *link, bool *is_whole)
{
    int status = 0;
    if (!links->is_staged && (status = next_half(links, SENDS, &links->send)) == 0)
        status = next_half(links, RECEIVES, &links->receive);
    links->is_staged = true;
    const half_t *send = links->send, *receive = links->receive;
    if (status < 0 || (!send && !receive))
        return status;
    int order = !send ? 1 : !receive ? -1 : compare_halves(send, receive);
    *is_whole = order == 0;
    *link = (dbp_link_t){
        .from = order <= 0 ? send->task : unknown_task(receive->source, receive->task.time),
        .to = order >= 0 ? receive->task : unknown_task(send->target, send->task.time),
        .kind = PARSEC_PROF_LINK_MESSAGE,
        .bytes = order <= 0 ? send->bytes : receive->bytes,
        .channel = (uint64_t)(order <= 0 ? send : receive)->match[0],
        .tag = (uint64_t)(order <= 0 ? send : receive)->match[1]};
    if (order <= 0)
        status = next_half(links, SENDS, &links->send);
    if (order >= 0 && status == 0)
        status = next_half(links, RECEIVES, &links->receive);
    return status < 0 ? status : 1;
}

static bool is_untraced(dbp_run_t *run, const dbp_task_t *task)
{
    return task->type >= 0 && run->types.items[task->type].type.flags & DBP_TYPE_UNTRACED &&
           dbp_run_keeps_taskpool(run, task->taskpool);
}

/* A selection drops the links that touch none of its spans. It keeps those between untraced tasks,
 * since a chain of selected ones can lead through several of these. */
static int give_link(const links_t *links, const dbp_link_t *link, dbp_item_t *item)
{
    item->kind = DBP_ITEM_LINK;
    item->rank = link->from.rank;
    item->link = *link;
    dbp_run_t *run = links->run;
    bool is_kept = !run->is_cut || link->from.row >= 0 || link->to.row >= 0 ||
                   (is_untraced(run, &link->from) && is_untraced(run, &link->to));
    return is_kept ? 1 : NOT_YET;
}

static int give_answer(const links_t *links, const question_t *question, dbp_item_t *item)
{
    dbp_link_t link = {question->from, question->to, (parsec_prof_link_kind_t)question->kind,
                       .bytes = question->bytes};
    return give_link(links, &link, item);
}

static int ask(links_t *links, size_t sorter, question_t *question, int64_t time)
{
    question->key = dbp_task_key(links, &question->from, time);
    int status = pp_sorter_add(links->sorters[sorter], question);
    return status < 0 ? status : NOT_YET;
}

static void enter(dbp_task_t *task, const instance_t *instance)
{
    if (instance && instance->has_spans) {
        task->row = instance->first_row;
        task->time = instance->begin;
        task->type = instance->type;
    }
}

typedef struct {
    const void *record;
    const instance_t *before, *after;
} found_t;

/* The target is the instance that is waiting to run, else the next, else the last. */
static int find_target(links_t *links, const found_t *found, dbp_item_t *item)
{
    question_t question = *(const question_t *)found->record;
    const instance_t *before = found->before;
    bool is_pending = before && (!before->has_spans || before->begin >= question.key.time);
    enter(&question.to, is_pending || !found->after ? before : found->after);
    if (question.rule == SOURCE_KNOWN)
        return give_answer(links, &question, item);
    return ask(links, SOURCES, &question,
               question.rule == SOURCE_TIMELESS ? INT64_MAX : question.from.time);
}

static int find_source(links_t *links, const found_t *found, dbp_item_t *item)
{
    question_t question = *(const question_t *)found->record;
    const instance_t *before = found->before, *after = found->after;
    bool may_be_later = after && after->key.time < question.to.time;
    if (question.rule == SOURCE_UNSURE && may_be_later && !(before && before->is_announced)) {
        question.rule = SOURCE_AT_RECORD;
        return ask(links, LATE_SOURCES, &question, question.to.time - 1);
    }
    const instance_t *source = before ? before : after;
    if (source && source->has_spans) {
        question.from.row = source->last_row;
        question.from.type = source->type;
        if (question.kind == PARSEC_PROF_LINK_DEPENDENCY)
            question.from.time = source->end;
    }
    return give_answer(links, &question, item);
}

static int find_ready_span(links_t *links, const found_t *found, dbp_item_t *item)
{
    const readiness_t *readiness = found->record;
    const task_key_t *key = &readiness->key;
    dbp_task_t task = {.row = -1,
                       .time = key->time + 1,
                       .id = (uint64_t)key->id,
                       .rank = (int32_t)(key->place >> 32),
                       .taskpool = (int32_t)key->taskpool,
                       .type = readiness->type};
    item->kind = DBP_ITEM_READY;
    item->rank = task.rank;
    item->ready = (dbp_ready_t){task.time, readiness->stream, task};
    enter(&item->ready.task, found->after);
    return links->run->is_cut && item->ready.task.row < 0 ? NOT_YET : 1;
}

static const struct {
    size_t sorter;
    int (*resolve)(links_t *links, const found_t *found, dbp_item_t *item);
} stages[] = {
    {SENDS, NULL},
    {TARGETS, find_target},
    {SOURCES, find_source},
    {LATE_SOURCES, find_source},
    {READINESS, find_ready_span},
};

static int next_of_stage(links_t *links, dbp_item_t *item)
{
    size_t sorter = stages[links->stage].sorter;
    if (sorter == SENDS) {
        dbp_link_t link;
        bool is_whole;
        int status = dbp_links_next_message(links, &link, &is_whole);
        return status <= 0 ? status : give_link(links, &link, item);
    }
    found_t found;
    int status = pp_sorter_next(links->sorters[sorter], &found.record);
    if (status <= 0)
        return status;
    links->nb_done++;
    if (!links->is_staged)
        status = dbp_instances_start(&links->instances, links->sorters[FACTS], sorter == READINESS);
    links->is_staged = true;
    if (status >= 0)
        status = dbp_instances_seek(&links->instances, found.record, &found.before, &found.after);
    return status < 0 ? status : stages[links->stage].resolve(links, &found, item);
}

int dbp_links_next(links_t *links, dbp_item_t *item)
{
    for (size_t i = READINESS; !links->stage && !links->is_staged && i <= TARGETS; i++)
        links->nb_total += pp_sorter_count(links->sorters[i]) * (i == TARGETS ? 2 : 1);
    while (links->stage < sizeof stages / sizeof *stages) {
        int status = next_of_stage(links, item);
        if (status == 0) {
            pp_sorter_t **done = &links->sorters[stages[links->stage++].sorter];
            pp_sorter_free(*done);
            *done = NULL;
            links->is_staged = false;
        } else if (status != NOT_YET) {
            return status;
        }
    }
    return 0;
}

double dbp_links_progress(const links_t *links)
{
    if (!links->nb_total)
        return 0;
    return links->nb_done < links->nb_total ? (double)links->nb_done / (double)links->nb_total : 1;
}
