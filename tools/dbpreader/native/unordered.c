/* Sorts a stream whose times came in any order. Its blocks are opened by their earliest times, so
 * only those that overlap are held at once. */
#include "base/containers/heap.h"
#include "tools/dbpreader/native/scan.h"

typedef struct {
    pp_record_t record;
    size_t position; /* in its block */
} entry_t;

typedef struct {
    pp_unpacker_t *unpacker; /* which has the payloads */
    uint64_t sequence;
    size_t next, count;
    entry_t entries[];
} sorted_t;

struct native_unordered {
    PP_ARRAY(sorted_t *) heap; /* by each block's next record */
    sorted_t *spent;           /* the last batch still points into it */
};

static int compare_entries(const void *left, const void *right)
{
    const entry_t *a = left, *b = right;
    return a->record.time != b->record.time
               ? PP_COMPARE((uint64_t)a->record.time, (uint64_t)b->record.time)
               : PP_COMPARE(a->position, b->position);
}

static uint64_t next_time(const sorted_t *block)
{
    return (uint64_t)block->entries[block->next].record.time;
}

static bool is_before(const sorted_t *a, const sorted_t *b)
{
    return next_time(a) != next_time(b) ? next_time(a) < next_time(b) : a->sequence < b->sequence;
}

static void free_sorted(sorted_t *block)
{
    if (block)
        free(block->unpacker);
    free(block);
}

static int open_block(scan_t *scan, uint32_t stream, native_unordered_t *unordered)
{
    pp_block_t header;
    pp_unpacker_t *unpacker;
    int status = native_unpack_next(scan, stream, &header, &unpacker);
    if (status == 0 && !unpacker)
        scan->cursors[stream].unreported[PP_CAUSE_DAMAGED] += header.events;
    if (!unpacker)
        return status;
    size_t count = pp_unpack_count(unpacker);
    sorted_t *block = malloc(sizeof *block + count * sizeof *block->entries);
    if (!block || !pp_array_push(&unordered->heap)) {
        free(block);
        free(unpacker);
        return native_no_memory(&scan->trace.view);
    }
    *block = (sorted_t){unpacker, header.sequence, 0, count};
    for (size_t i = 0; i < block->count; i++) {
        pp_unpack_next(unpacker, &block->entries[i].record, 1);
        block->entries[i].position = i;
    }
    qsort(block->entries, block->count, sizeof *block->entries, compare_entries);
    PP_HEAP_RAISE(unordered->heap.items, unordered->heap.count - 1, block, is_before);
    return 0;
}

int native_read_unordered(scan_t *scan, uint32_t stream)
{
    const native_stream_t *definition = &scan->trace.streams.items[stream];
    native_cursor_t *cursor = &scan->cursors[stream];
    if (!cursor->unordered && !(cursor->unordered = calloc(1, sizeof *cursor->unordered)))
        return native_no_memory(&scan->trace.view);
    native_unordered_t *unordered = cursor->unordered;
    free_sorted(unordered->spent);
    unordered->spent = NULL;

    int count = 0;
    while (count < NATIVE_BATCH && !unordered->spent) {
        sorted_t **heap = unordered->heap.items, *top = unordered->heap.count ? heap[0] : NULL;
        if (cursor->next_block < definition->blocks.count &&
            (!top || definition->blocks.items[cursor->next_block].min_time <= next_time(top))) {
            int status = open_block(scan, stream, unordered);
            if (status < 0)
                return status;
            continue;
        }
        if (!top)
            break;
        cursor->batch[count++] = top->entries[top->next++].record;
        if (top->next == top->count) {
            unordered->spent = top;
            top = heap[--unordered->heap.count];
        }
        PP_HEAP_SINK(heap, unordered->heap.count, 0, top, is_before);
    }
    return count;
}

void native_free_unordered(native_unordered_t *unordered)
{
    if (!unordered)
        return;
    for (size_t i = 0; i < unordered->heap.count; i++)
        free_sorted(unordered->heap.items[i]);
    free_sorted(unordered->spent);
    pp_array_free(&unordered->heap);
    free(unordered);
}
