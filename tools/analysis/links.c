/* Keeps links, ready times and receipts in stores until the graph is built, and counts the traffic
 * between ranks. */
#include "tools/analysis/passes.h"
#include "tools/dbpreader/field.h"

typedef struct {
    int32_t from, to;
} rank_pair_t;

/* Dependencies stand in for messages between two ranks that recorded none. */
typedef struct {
    traffic_t messages, dependencies;
} pair_sums_t;

void links_begin(links_t *links, const char *folder)
{
    links->store = links->ready = links->receipts = new_store(folder);
    links->traffic = PP_MAP(rank_pair_t, pair_sums_t);
}

static bool count_traffic(links_t *links, const dbp_link_t *link)
{
    rank_pair_t pair = {link->from.rank, link->to.rank};
    pair_sums_t *sums = pp_map_put(&links->traffic, &pair, NULL);
    if (!sums)
        return false;
    traffic_t *sum = link->kind == PARSEC_PROF_LINK_MESSAGE ? &sums->messages : &sums->dependencies;
    *sum = (traffic_t){pair.from, pair.to, sum->messages + 1, sum->bytes + link->bytes};
    return true;
}

static uint8_t *put_end(uint8_t *at, dbp_task_t *last, const dbp_task_t *end, bool is_remote)
{
    at = pp_put_change(at, &last->row, end->row);
    at = pp_put_change(at, &last->time, end->time);
    if (!is_remote && end->row >= 0)
        return at;
    at = pp_put_varint(at, end->id);
    at = pp_put_varint(at, (uint32_t)end->rank);
    at = pp_put_varint(at, (uint32_t)end->taskpool);
    return pp_put_varint(at, (uint32_t)end->type);
}

static inline void get_end(pp_store_reader_t *reader, dbp_task_t *end, bool is_remote)
{
    pp_next_change(&reader->cursor.at, &end->row);
    pp_next_change(&reader->cursor.at, &end->time);
    if (!is_remote && end->row >= 0)
        return;
    end->id = pp_next_varint(&reader->cursor.at);
    end->rank = (int32_t)pp_next_varint(&reader->cursor.at);
    end->taskpool = (int32_t)pp_next_varint(&reader->cursor.at);
    end->type = (int32_t)pp_next_varint(&reader->cursor.at);
}

int links_add(links_t *links, const dbp_link_t *link)
{
    bool is_remote = link->from.rank != link->to.rank;
    bool is_message = link->kind == PARSEC_PROF_LINK_MESSAGE;
    if (is_remote && link->from.rank >= 0 && link->to.rank >= 0 && !count_traffic(links, link))
        return -ENOMEM;
    if (is_message && (link->from.row < 0 || link->to.row < 0))
        return 0;
    links->nb_backward += is_message && link->to.time < link->from.time;
    uint8_t *at =
        pp_put_varint(pp_store_room(&links->store), (uint64_t)link->kind << 1 | is_remote);
    at = put_end(at, &links->last.from, &link->from, is_remote);
    pp_store_commit(&links->store, put_end(at, &links->last.to, &link->to, is_remote));
    links->nb_links++;
    links->nb_messages += is_message;
    return 0;
}

bool links_next(pp_store_reader_t *reader, stored_link_t *link)
{
    if (!pp_store_more(reader, PP_STORE_RECORD))
        return false;
    uint64_t head = pp_next_varint(&reader->cursor.at);
    link->kind = (parsec_prof_link_kind_t)(head >> 1);
    link->is_remote = head & 1;
    get_end(reader, &link->from, link->is_remote);
    get_end(reader, &link->to, link->is_remote);
    return true;
}

void links_add_ready(links_t *links, const dbp_ready_t *ready)
{
    if (ready->task.row < 0)
        return;
    int64_t begin = ready->task.time;
    uint8_t *at = put_end(pp_store_room(&links->ready), &links->last_ready, &ready->task, 0);
    pp_store_commit(&links->ready, pp_put_change(at, &begin, ready->time));
    links->nb_ready++;
}

bool links_next_ready(pp_store_reader_t *reader, dbp_ready_t *ready)
{
    if (!pp_store_more(reader, PP_STORE_RECORD))
        return false;
    get_end(reader, &ready->task, false);
    ready->time = ready->task.time;
    pp_next_change(&reader->cursor.at, &ready->time);
    return true;
}

void links_add_receipt(links_t *links, int32_t rank, const dbp_type_t *type, const dbp_span_t *span)
{
    const void *payload = span->begin_payload;
    if (!payload)
        return;
    uint8_t *at = pp_put_varint(pp_store_room(&links->receipts), (uint64_t)rank);
    at = pp_put_varint(at, (uint64_t)pp_role_value(type, DBP_FIELD_ROLE_SOURCE_RANK, payload));
    at = pp_put_varint(at, (uint64_t)pp_role_value(type, DBP_FIELD_ROLE_TASKPOOL, payload));
    at = pp_put_varint(at, (uint64_t)pp_role_value(type, DBP_FIELD_ROLE_TASK, payload));
    pp_store_commit(&links->receipts, pp_put_varint(at, (uint64_t)span->end));
}

bool links_next_receipt(pp_store_reader_t *reader, receipt_t *receipt)
{
    if (!pp_store_more(reader, PP_STORE_RECORD))
        return false;
    receipt->rank = (int64_t)pp_next_varint(&reader->cursor.at);
    receipt->source = (int64_t)pp_next_varint(&reader->cursor.at);
    receipt->taskpool = (int64_t)pp_next_varint(&reader->cursor.at);
    receipt->id = (int64_t)pp_next_varint(&reader->cursor.at);
    receipt->time = (int64_t)pp_next_varint(&reader->cursor.at);
    return true;
}

static int compare_traffic(const void *first, const void *second)
{
    const traffic_t *a = first, *b = second;
    if (a->bytes != b->bytes)
        return PP_COMPARE(b->bytes, a->bytes);
    return a->from != b->from ? PP_COMPARE(a->from, b->from) : PP_COMPARE(a->to, b->to);
}

int links_sum_traffic(const links_t *links, traffic_list_t *traffic)
{
    const pair_sums_t *sums;
    for (size_t position = 0; (sums = pp_map_next(&links->traffic, &position));)
        if (!pp_array_add(traffic, sums->messages.messages ? sums->messages : sums->dependencies))
            return -ENOMEM;
    pp_array_sort(traffic, compare_traffic);
    return 0;
}

void links_free(links_t *links)
{
    pp_store_free(&links->store);
    pp_store_free(&links->ready);
    pp_store_free(&links->receipts);
    pp_map_free(&links->traffic);
}
