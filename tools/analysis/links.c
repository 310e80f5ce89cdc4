/* The records of the journals of links, and the traffic between ranks. */
#include "tools/analysis/workspace.h"
#include "tools/dbpreader/field.h"

typedef struct {
    int32_t from, to;
} rank_pair_t;

/* Dependencies stand in for messages between two ranks that recorded none. */
typedef struct {
    traffic_t messages, dependencies;
} pair_sums_t;

void links_begin(analysis_t *analysis)
{
    workspace_t *workspace = analysis->workspace;
    links_t *links = &workspace->links;
    journal_init(&links->journal, analysis->options.spill_folder, &workspace->error);
    journal_init(&links->ready_journal, analysis->options.spill_folder, &workspace->error);
    journal_init(&links->receipt_journal, analysis->options.spill_folder, &workspace->error);
    links->traffic = PP_MAP(rank_pair_t, pair_sums_t);
}

static void count_traffic(analysis_t *analysis, const dbp_link_t *link)
{
    rank_pair_t pair = {link->from.rank, link->to.rank};
    pair_sums_t *sums = pp_map_put(&analysis->workspace->links.traffic, &pair, NULL);
    if (!allocated(analysis, sums))
        return;
    traffic_t *sum = link->kind == PARSEC_PROF_LINK_MESSAGE ? &sums->messages : &sums->dependencies;
    *sum = (traffic_t){pair.from, pair.to, sum->messages + 1, sum->bytes + link->bytes};
}

static uint8_t *put_end(uint8_t *at, dbp_task_t *last, const dbp_task_t *end, bool is_remote)
{
    at = journal_put_change(at, &last->row, end->row);
    at = journal_put_change(at, &last->time, end->time);
    if (!is_remote && end->row >= 0)
        return at;
    at = pp_put_varint(at, end->id);
    at = pp_put_varint(at, (uint32_t)end->rank);
    at = pp_put_varint(at, (uint32_t)end->taskpool);
    return pp_put_varint(at, (uint32_t)end->type);
}

static inline void get_end(journal_reader_t *reader, dbp_task_t *end, bool is_remote)
{
    journal_get_change(reader, &end->row);
    journal_get_change(reader, &end->time);
    if (!is_remote && end->row >= 0)
        return;
    end->id = journal_get(reader);
    end->rank = (int32_t)journal_get(reader);
    end->taskpool = (int32_t)journal_get(reader);
    end->type = (int32_t)journal_get(reader);
}

void links_add(analysis_t *analysis, const dbp_link_t *link)
{
    links_t *links = &analysis->workspace->links;
    bool is_remote = link->from.rank != link->to.rank;
    bool is_message = link->kind == PARSEC_PROF_LINK_MESSAGE;
    if (is_remote && link->from.rank >= 0 && link->to.rank >= 0)
        count_traffic(analysis, link);
    if (is_message && (link->from.row < 0 || link->to.row < 0))
        return;
    uint8_t *at =
        pp_put_varint(journal_room(&links->journal), (uint64_t)link->kind << 1 | is_remote);
    at = put_end(at, &links->last.from, &link->from, is_remote);
    journal_commit(&links->journal, put_end(at, &links->last.to, &link->to, is_remote));
    links->nb_links++;
    links->nb_messages += is_message;
}

bool links_next(journal_reader_t *reader, stored_link_t *link)
{
    if (!journal_more(reader))
        return false;
    uint64_t head = journal_get(reader);
    link->kind = (parsec_prof_link_kind_t)(head >> 1);
    link->is_remote = head & 1;
    get_end(reader, &link->from, link->is_remote);
    get_end(reader, &link->to, link->is_remote);
    return true;
}

void links_add_ready(analysis_t *analysis, const dbp_ready_t *ready)
{
    links_t *links = &analysis->workspace->links;
    if (ready->task.row < 0)
        return;
    int64_t begin = ready->task.time;
    uint8_t *at = put_end(journal_room(&links->ready_journal), &links->last_ready, &ready->task, 0);
    journal_commit(&links->ready_journal, journal_put_change(at, &begin, ready->time));
    links->nb_ready++;
}

bool links_next_ready(journal_reader_t *reader, dbp_ready_t *ready)
{
    if (!journal_more(reader))
        return false;
    get_end(reader, &ready->task, false);
    ready->time = ready->task.time;
    journal_get_change(reader, &ready->time);
    return true;
}

void links_add_receipt(analysis_t *analysis, int32_t rank, const dbp_span_t *span)
{
    links_t *links = &analysis->workspace->links;
    const dbp_type_t *type = analysis->types.items[span->type].type;
    const void *payload = span->begin_payload;
    if (!(type->flags & DBP_TYPE_RECEIVES_OUTPUT) || !payload)
        return;
    uint8_t *at = pp_put_varint(journal_room(&links->receipt_journal), (uint64_t)rank);
    at = pp_put_varint(at, (uint64_t)pp_role_value(type, DBP_FIELD_ROLE_SOURCE_RANK, payload));
    at = pp_put_varint(at, (uint64_t)pp_role_value(type, DBP_FIELD_ROLE_TASKPOOL, payload));
    at = pp_put_varint(at, (uint64_t)pp_role_value(type, DBP_FIELD_ROLE_TASK, payload));
    journal_commit(&links->receipt_journal, pp_put_varint(at, (uint64_t)span->end));
}

bool links_next_receipt(journal_reader_t *reader, receipt_t *receipt)
{
    if (!journal_more(reader))
        return false;
    receipt->rank = (int64_t)journal_get(reader);
    receipt->source = (int64_t)journal_get(reader);
    receipt->taskpool = (int64_t)journal_get(reader);
    receipt->id = (int64_t)journal_get(reader);
    receipt->time = (int64_t)journal_get(reader);
    return true;
}

static int compare_traffic(const void *first, const void *second)
{
    const traffic_t *a = first, *b = second;
    if (a->bytes != b->bytes)
        return PP_COMPARE(b->bytes, a->bytes);
    return a->from != b->from ? PP_COMPARE(a->from, b->from) : PP_COMPARE(a->to, b->to);
}

void links_finish(analysis_t *analysis)
{
    pp_map_t *map = &analysis->workspace->links.traffic;
    const pair_sums_t *sums;
    for (size_t position = 0; (sums = pp_map_next(map, &position));) {
        traffic_t traffic = sums->messages.messages ? sums->messages : sums->dependencies;
        allocated(analysis, pp_array_add(&analysis->traffic, traffic));
    }
    pp_map_free(map);
    pp_array_sort(&analysis->traffic, compare_traffic);
}

void links_free(links_t *links)
{
    journal_free(&links->journal);
    journal_free(&links->ready_journal);
    journal_free(&links->receipt_journal);
    pp_map_free(&links->traffic);
}
