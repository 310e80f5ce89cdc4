/* Spreads a run's ranks over processes. An export is what a share adds to the run's state: its
 * final figures, then the records that it gathered for the join. Only the same build reads it. */
#include "tools/dbpreader/links/links.h"

#include <errno.h>

#define EXPORT_MAGIC (UINT64_C(0x6462707368000000) | PARSEC_PROF_VERSION)

enum { BLOCK_BYTES = 1 << 14 };

typedef struct {
    uint64_t magic, first_rank, end_rank, is_whole;
    uint64_t counts[SOURCES];
} export_head_t;

typedef struct {
    int64_t begin, end;
    uint64_t nb_events, nb_dropped;
} stream_totals_t;

typedef struct {
    uint64_t complete, recovered, nb_dropped;
    int64_t end;
} node_totals_t;

/* Where each sorter's records have a row; 0 if they have none. */
static const size_t row_offsets[SOURCES] = {
    [FACTS] = offsetof(fact_t, row),
    [SENDS] = offsetof(half_t, task.row),
    [RECEIVES] = offsetof(half_t, task.row),
    [TARGETS] = offsetof(question_t, from.row),
};

static int misuse(const dbp_run_t *run, const char *call)
{
    return dbp_fail(run->options, -EINVAL, "%s() was called out of turn or with bad arguments",
                    call);
}

int dbp_run_share(dbp_run_t *run, size_t first_node, size_t nb_nodes)
{
    if (run->phase != PHASE_START || run->is_share || first_node > run->ranks.count ||
        nb_nodes > run->ranks.count - first_node)
        return misuse(run, __func__);
    /* Every process has read the graphs' edges, and only the one that joins may keep them. */
    if (first_node > 0 || nb_nodes == 0) {
        links_t *empty = dbp_links_new(run, run->has_task_links);
        if (!empty)
            return dbp_fail_resource(run->options, -ENOMEM);
        dbp_links_free(run->links);
        run->links = empty;
    }
    run->is_share = true;
    run->first_rank = run->next_rank = first_node;
    run->end_rank = first_node + nb_nodes;
    run->bytes_total = 0;
    for (size_t i = run->first_rank; i < run->end_rank; i++)
        run->bytes_total += run->ranks.items[i].size;
    return 0;
}

static int export_totals(const rank_t *rank, dbp_write_fn *write, void *context)
{
    node_totals_t node = {(uint64_t)rank->node.is_complete, (uint64_t)rank->node.is_recovered,
                          rank->node.nb_dropped, rank->node.end};
    int status = write(&node, sizeof node, context);
    for (size_t i = 0; i < rank->streams.count && status >= 0; i++) {
        const dbp_stream_t *stream = &rank->streams.items[i];
        stream_totals_t totals = {stream->begin, stream->end, stream->nb_events,
                                  stream->nb_dropped};
        status = write(&totals, sizeof totals, context);
    }
    return status;
}

static int import_totals(rank_t *rank, dbp_read_fn *read, void *context)
{
    node_totals_t node = {0};
    int status = read(&node, sizeof node, context);
    rank->node.is_complete = node.complete != 0;
    rank->node.is_recovered = node.recovered != 0;
    rank->node.nb_dropped = node.nb_dropped;
    rank->node.end = node.end;
    for (size_t i = 0; i < rank->streams.count && status >= 0; i++) {
        dbp_stream_t *stream = &rank->streams.items[i];
        stream_totals_t totals = {0};
        status = read(&totals, sizeof totals, context);
        stream->begin = totals.begin;
        stream->end = totals.end;
        stream->nb_events = totals.nb_events;
        stream->nb_dropped = totals.nb_dropped;
    }
    return status;
}

static int export_records(const dbp_run_t *run, size_t sorter, dbp_write_fn *write, void *context)
{
    char block[BLOCK_BYTES];
    size_t size = dbp_links_record_size(sorter), used = 0;
    const void *record;
    int status;
    while ((status = pp_sorter_next(run->links->sorters[sorter], &record)) > 0) {
        memcpy(block + used, record, size);
        if ((used += size) + size <= sizeof block)
            continue;
        if ((status = write(block, used, context)) < 0)
            return status;
        used = 0;
    }
    if (status < 0)
        return dbp_fail_resource(run->options, status);
    return used ? write(block, used, context) : 0;
}

static int add_block(const dbp_run_t *run, size_t sorter, int64_t *block, size_t count,
                     int64_t first_row)
{
    size_t words = dbp_links_record_size(sorter) / 8, row = row_offsets[sorter] / 8;
    for (int64_t *record = block; record < block + count * words; record += words) {
        if (row && record[row] >= 0)
            record[row] += first_row;
        int status = pp_sorter_add(run->links->sorters[sorter], record);
        if (status < 0)
            return dbp_fail_resource(run->options, status);
    }
    return 0;
}

int dbp_run_export(dbp_run_t *run, dbp_write_fn *write, void *context)
{
    if (run->phase != PHASE_SHARED)
        return misuse(run, __func__);
    run->phase = PHASE_DONE;
    export_head_t head = {EXPORT_MAGIC, run->first_rank, run->end_rank, run->is_whole, {0}};
    for (size_t i = 0; i < SOURCES; i++)
        head.counts[i] = pp_sorter_count(run->links->sorters[i]);
    int status = write(&head, sizeof head, context);
    for (size_t i = run->first_rank; i < run->end_rank && status >= 0; i++)
        status = export_totals(&run->ranks.items[i], write, context);
    for (size_t i = 0; i < SOURCES && status >= 0; i++)
        status = export_records(run, i, write, context);
    return status < 0 ? status : 0;
}

int dbp_run_import(dbp_run_t *run, int64_t first_row, dbp_read_fn *read, void *context)
{
    export_head_t head;
    int status =
        run->phase == PHASE_SHARED ? read(&head, sizeof head, context) : misuse(run, __func__);
    if (status < 0)
        return status;
    if (head.magic != EXPORT_MAGIC || head.end_rank > run->ranks.count)
        return dbp_fail(run->options, -EBADMSG, "a share comes from another run or version");
    run->is_whole &= head.is_whole != 0;
    for (size_t i = head.first_rank; i < head.end_rank && status >= 0; i++)
        status = import_totals(&run->ranks.items[i], read, context);
    for (size_t i = 0; i < SOURCES; i++) {
        int64_t block[BLOCK_BYTES / 8];
        size_t size = dbp_links_record_size(i), count;
        for (uint64_t left = head.counts[i]; left && status >= 0; left -= count) {
            count = left < sizeof block / size ? left : sizeof block / size;
            if ((status = read(block, count * size, context)) >= 0)
                status = add_block(run, i, block, count, first_row);
        }
    }
    return status < 0 ? status : 0;
}

int dbp_run_join(dbp_run_t *run)
{
    if (run->phase != PHASE_SHARED)
        return misuse(run, __func__);
    run->phase = PHASE_LINKS;
    return 0;
}
