/* After damage, surveys every buffer of the file to find the events that the chains no longer
 * reach. A buffer does not name its stream, so times and the streams' counts must tell. */
#include "tools/dbpreader/pbt/pbt.h"

#include <errno.h>

typedef struct {
    int64_t next, time;
    uint32_t count;
    bool is_free; /* it holds events, and no chain has claimed it yet */
    bool is_followed;
} survey_t;

typedef struct {
    const pbt_input_t *input;
    survey_t *buffers;
    int64_t count;
} surveyor_t;

static survey_t *free_buffer_at(const surveyor_t *surveyor, int64_t offset)
{
    int64_t size = surveyor->input->pbt->buffer_size;
    if (offset <= 0 || offset % size || offset / size >= surveyor->count)
        return NULL;
    return surveyor->buffers[offset / size].is_free ? &surveyor->buffers[offset / size] : NULL;
}

static int survey(const surveyor_t *surveyor)
{
    const pbt_t *pbt = surveyor->input->pbt;
    uint64_t most = (uint64_t)pbt->buffer_size / PBT_EVENT_BYTES;
    for (int64_t i = 1; i < surveyor->count; i++) {
        uint8_t bytes[PBT_BUFFER_HEAD + PBT_EVENT_BYTES] = {0};
        pbt_head_t head;
        int64_t offset = i * pbt->buffer_size;
        int64_t size = dbp_pbt_read(surveyor->input, bytes, sizeof bytes, offset);
        if (size < 0)
            return (int)size;
        if (!dbp_pbt_check_head(pbt, bytes, size, offset, PBT_EVENTS, &head))
            surveyor->buffers[i] = (survey_t){
                .next = head.next,
                .time = (int64_t)pbt_u64(bytes + PBT_BUFFER_HEAD + PBT_EVENT_TIME, pbt->is_swapped),
                .count = (uint32_t)(head.count <= most ? head.count : 0),
                .is_free = true};
    }
    return 0;
}

static pbt_orphan_t claim_chain(const surveyor_t *surveyor, int64_t first)
{
    pbt_orphan_t chain = {.first = first};
    for (survey_t *at; (at = free_buffer_at(surveyor, first)); first = at->next) {
        chain.time = chain.nb_events ? chain.time : at->time;
        chain.nb_events += at->count;
        at->is_free = false;
    }
    chain.is_tail = first == PBT_END_OF_CHAIN;
    return chain;
}

static int collect(const surveyor_t *surveyor, pbt_orphans_t *orphans)
{
    const pbt_t *pbt = surveyor->input->pbt;
    for (size_t i = 0; i < pbt->streams.count; i++)
        claim_chain(surveyor, pbt->streams.items[i].first);
    for (int64_t i = 1; i < surveyor->count; i++) {
        survey_t *next = free_buffer_at(surveyor, surveyor->buffers[i].next);
        if (next && surveyor->buffers[i].is_free)
            next->is_followed = true;
    }
    /* What is left after the chains that have a first buffer is loops. */
    for (int round = 0; round < 2; round++) {
        for (int64_t i = 1; i < surveyor->count; i++) {
            if (round == 0 && surveyor->buffers[i].is_followed)
                continue;
            pbt_orphan_t chain = claim_chain(surveyor, i * pbt->buffer_size);
            if (chain.nb_events && !pp_array_add(orphans, chain))
                return -ENOMEM;
        }
    }
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const pbt_orphan_t *a = left, *b = right;
    return a->time != b->time ? PP_COMPARE(a->time, b->time) : PP_COMPARE(a->first, b->first);
}

int dbp_pbt_find_orphans(const pbt_input_t *input, pbt_orphans_t *orphans)
{
    surveyor_t surveyor = {input, NULL, input->file->size / input->pbt->buffer_size + 1};
    surveyor.buffers = calloc((size_t)surveyor.count, sizeof *surveyor.buffers);
    int status = surveyor.buffers ? survey(&surveyor) : -ENOMEM;
    if (status == 0)
        status = collect(&surveyor, orphans);
    free(surveyor.buffers);
    pp_array_sort(orphans, by_time);
    return status;
}

/* The earliest middle piece that fits, or else the tail that leaves the fewest events missing. */
const pbt_orphan_t *dbp_pbt_adopt(pbt_orphans_t *orphans, int64_t time, uint64_t missing)
{
    pbt_orphan_t *best = NULL;
    for (size_t i = 0; i < orphans->count; i++) {
        pbt_orphan_t *orphan = &orphans->items[i];
        if (orphan->is_taken || orphan->time < time || orphan->nb_events > missing)
            continue;
        if (!best || (orphan->is_tail && orphan->nb_events > best->nb_events))
            best = orphan;
        if (!best->is_tail)
            break;
    }
    if (best)
        best->is_taken = true;
    return best;
}
