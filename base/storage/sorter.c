/* Fills a buffer, sorts it and writes it out as a run of differences; reading merges the runs
 * through a heap. The buffer then holds each run's current record, and after those their bytes. */
#include "base/storage/sorter.h"

#include "base/containers/heap.h"
#include "base/storage/bytes.h"
#include "base/storage/store.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

/* ---- The coding of runs ----
 *
 * Codes a record of words as its differences from the one before, which in sorted order are mostly
 * small. A byte gives the lengths of two differences, and their bytes follow it. */

/* The most bytes that coding or decoding a record touches. */
static inline size_t pp_deltas_room(size_t words)
{
    return 8 * words + (words + 1) / 2;
}

/* Returns how many of the 8 bytes that it writes count. */
static inline unsigned pp_delta_put(uint8_t *out, int64_t word, int64_t before)
{
    uint64_t folded = pp_zigzag((uint64_t)word - (uint64_t)before);
    pp_put(out, folded, sizeof folded);
    return (unsigned)(71 - __builtin_clzll(folded | 1)) / 8 - !folded;
}

static inline void pp_delta_get(const uint8_t *in, unsigned length, int64_t *word)
{
    uint64_t folded;
    memcpy(&folded, in, sizeof folded);
    folded &= ((UINT64_C(1) << 4 * length << 4 * length) - 1);
    *word = (int64_t)((uint64_t)*word + pp_unzigzag(folded));
}

/* Returns the end of the code. */
static inline uint8_t *pp_deltas_put(uint8_t *out, const int64_t *record, const int64_t *before,
                                     size_t words)
{
    for (size_t i = 0; i < words; i += 2) {
        unsigned first = pp_delta_put(out + 1, record[i], before[i]);
        unsigned second =
            i + 1 < words ? pp_delta_put(out + 1 + first, record[i + 1], before[i + 1]) : 0;
        *out = (uint8_t)(first | second << 4);
        out += 1 + first + second;
    }
    return out;
}

/* Turns `record` into the next one, and returns the end of its code. */
static inline uint8_t *pp_deltas_get(uint8_t *in, int64_t *record, size_t words)
{
    for (size_t i = 0; i < words; i += 2) {
        unsigned first = *in & 15, second = *in >> 4;
        pp_delta_get(in + 1, first, &record[i]);
        if (i + 1 < words)
            pp_delta_get(in + 1 + first, second, &record[i + 1]);
        in += 1 + first + second;
    }
    return in;
}

/* ---- The sorter ---- */

enum { WRITE_BYTES = 1 << 16, LOOKAHEAD = 8, CACHE_LINE = 64 };

/* The first key word is copied here, which settles most comparisons without a visit. */
typedef struct {
    int64_t first;
    const int64_t *record;
} entry_t;

struct pp_sorter {
    size_t record_size, words, key_words;
    size_t limit; /* records in a run */
    uint64_t count;
    PP_ARRAY(int64_t) buffer;
    entry_t *entries; /* the buffer's records in order, or a heap of each run's next */
    pp_store_t store; /* the runs, end to end */
    bool reading;
    size_t position; /* records handed out */
    PP_ARRAY(pp_cursor_t) runs;
    size_t nb_live; /* runs in the heap */
    size_t share;   /* bytes of the buffer for each run */
};

pp_sorter_t *pp_sorter_new(size_t record_size, size_t key_words, size_t memory, const char *folder)
{
    pp_sorter_t *sorter = calloc(1, sizeof *sorter);
    if (!sorter)
        return NULL;
    sorter->record_size = record_size;
    sorter->words = (record_size + 7) / 8;
    sorter->key_words = key_words;
    sorter->limit = memory / (8 * sorter->words + 2 * sizeof(entry_t)) + 1;
    sorter->store.folder = folder;
    return sorter;
}

void pp_sorter_free(pp_sorter_t *sorter)
{
    if (!sorter)
        return;
    pp_store_free(&sorter->store);
    pp_array_free(&sorter->buffer);
    pp_array_free(&sorter->runs);
    free(sorter->entries);
    free(sorter);
}

/* Records lie in the buffer in the order added, and so do the runs' own: addresses break ties. */
static inline bool precedes(const int64_t *a, const int64_t *b, size_t key_words)
{
    for (size_t i = 0; i < key_words; i++)
        if (a[i] != b[i])
            return a[i] < b[i];
    return a < b;
}

static inline bool entry_precedes(const entry_t *a, const entry_t *b, size_t key_words)
{
    return a->first != b->first ? a->first < b->first : precedes(a->record, b->record, key_words);
}

static inline entry_t entry_of(const pp_sorter_t *sorter, const int64_t *record)
{
    return (entry_t){sorter->key_words ? record[0] : 0, record};
}

static void merge_sort(entry_t *entries, entry_t *spare, size_t count, size_t key_words)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(entries, spare, half, key_words);
    merge_sort(entries + half, spare, count - half, key_words);
    if (entry_precedes(&entries[half - 1], &entries[half], key_words))
        return;
    memcpy(spare, entries, half * sizeof *entries);
    const entry_t *left = spare, *right = entries + half, *end = entries + count;
    while (left < spare + half) {
        bool from_right = right < end && entry_precedes(right, left, key_words);
        *entries++ = *(from_right ? right : left);
        right += from_right;
        left += !from_right;
    }
}

static int sort_buffer(pp_sorter_t *sorter)
{
    size_t count = sorter->buffer.count / sorter->words;
    free(sorter->entries);
    sorter->entries = calloc(count + count / 2 + 1, sizeof(entry_t));
    if (!sorter->entries)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        sorter->entries[i] = entry_of(sorter, sorter->buffer.items + i * sorter->words);
    merge_sort(sorter->entries, sorter->entries + count, count, sorter->key_words);
    return 0;
}

/* The first record is coded against zeros, for which the start of `block` serves. */
static int write_sorted(pp_sorter_t *sorter, int64_t *block)
{
    size_t count = sorter->buffer.count / sorter->words;
    uint8_t *bytes = (uint8_t *)(block + sorter->words), *at = bytes;
    const int64_t *before = block;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; before = sorter->entries[i++].record) {
        if (i + LOOKAHEAD < count) {
            __builtin_prefetch(sorter->entries[i + LOOKAHEAD].record);
            __builtin_prefetch(sorter->entries[i + LOOKAHEAD].record + sorter->words - 1);
        }
        at = pp_deltas_put(at, sorter->entries[i].record, before, sorter->words);
        if (at - bytes >= WRITE_BYTES || i + 1 == count) {
            status = pp_store_add(&sorter->store, bytes, (size_t)(at - bytes));
            at = bytes;
        }
    }
    return status;
}

static int write_run(pp_sorter_t *sorter)
{
    int64_t *block = calloc(1, 8 * sorter->words + WRITE_BYTES + pp_deltas_room(sorter->words));
    int status = block ? sort_buffer(sorter) : -ENOMEM;
    if (status == 0)
        status = write_sorted(sorter, block);
    free(block);
    sorter->buffer.count = 0;
    pp_cursor_t run = {.end = pp_store_size(&sorter->store)};
    return status < 0 || pp_array_add(&sorter->runs, run) ? status : -ENOMEM;
}

int pp_sorter_add(pp_sorter_t *sorter, const void *record)
{
    if (sorter->reading)
        return -EINVAL;
    if (sorter->buffer.count == sorter->limit * sorter->words) {
        int status = write_run(sorter);
        if (status < 0)
            return status;
    }
    if (!pp_array_reserve(&sorter->buffer, sorter->buffer.count + sorter->words))
        return -ENOMEM;
    int64_t *slot = sorter->buffer.items + sorter->buffer.count;
    slot[sorter->words - 1] = 0;
    memcpy(slot, record, sorter->record_size);
    sorter->buffer.count += sorter->words;
    sorter->count++;
    return 0;
}

uint64_t pp_sorter_count(const pp_sorter_t *sorter)
{
    return sorter->count;
}

/* Decoding reads past a record's code, so the share's last bytes stay empty. */
static int refill(const pp_sorter_t *sorter, size_t run)
{
    uint8_t *share = (uint8_t *)(sorter->buffer.items + sorter->runs.count * sorter->words) +
                     run * sorter->share;
    return pp_store_refill(&sorter->store, &sorter->runs.items[run], share, sorter->share - 8);
}

/* Moves a run that has records left on to the next. */
static int step(const pp_sorter_t *sorter, size_t run, entry_t *entry)
{
    pp_cursor_t *cursor = &sorter->runs.items[run];
    bool is_low = (size_t)(cursor->stop - cursor->at) < pp_deltas_room(sorter->words);
    int status = is_low && cursor->offset < cursor->end ? refill(sorter, run) : 0;
    if (status < 0)
        return status;
    int64_t *record = sorter->buffer.items + run * sorter->words;
    cursor->at = pp_deltas_get(cursor->at, record, sorter->words);
    /* Too many runs are read at once for the processor to see the pattern. */
    __builtin_prefetch(cursor->at + CACHE_LINE);
    *entry = entry_of(sorter, record);
    return 0;
}

#define PRECEDES(a, b) entry_precedes(&(a), &(b), sorter->key_words)

static void sift_down(pp_sorter_t *sorter, size_t at, entry_t moved)
{
    entry_t *heap = sorter->entries;
    PP_HEAP_SINK(heap, sorter->nb_live, at, moved, PRECEDES);
}

static int start_merge(pp_sorter_t *sorter)
{
    int status = sorter->buffer.count ? write_run(sorter) : 0;
    if (status < 0)
        return status;
    size_t runs = sorter->runs.count, least = pp_deltas_room(sorter->words) + 8;
    size_t share = 8 * sorter->words * (sorter->limit / runs);
    share = share > 8 * sorter->words ? share - 8 * sorter->words : 0;
    share = share < PP_STORE_READ ? share : PP_STORE_READ;
    sorter->share = (share > least ? share : least + 7) / 8 * 8;
    free(sorter->entries);
    sorter->entries = calloc(runs, sizeof *sorter->entries);
    if (!sorter->entries ||
        !pp_array_reserve(&sorter->buffer, runs * (sorter->words + sorter->share / 8)))
        return -ENOMEM;
    memset(sorter->buffer.items, 0, runs * 8 * sorter->words);
    sorter->nb_live = runs;
    for (size_t i = runs; i-- > 0 && status == 0;) {
        pp_cursor_t *cursor = &sorter->runs.items[i];
        cursor->offset = i ? cursor[-1].end : 0;
        cursor->at = cursor->stop = (uint8_t *)sorter->buffer.items;
        if ((status = refill(sorter, i)) == 0 &&
            (status = step(sorter, i, &sorter->entries[i])) == 0)
            sift_down(sorter, i, sorter->entries[i]);
    }
    return status;
}

static int advance_merge(pp_sorter_t *sorter)
{
    entry_t least = sorter->entries[0];
    size_t run = (size_t)(least.record - sorter->buffer.items) / sorter->words;
    const pp_cursor_t *cursor = &sorter->runs.items[run];
    int status = 0;
    if (cursor->at != cursor->stop || cursor->offset < cursor->end)
        status = step(sorter, run, &least);
    else
        least = sorter->entries[--sorter->nb_live];
    sift_down(sorter, 0, least);
    return status;
}

int pp_sorter_next(pp_sorter_t *sorter, const void **record)
{
    sorter->reading = true;
    if (sorter->position == sorter->count)
        return 0;
    int status;
    if (!sorter->runs.count)
        status = sorter->entries ? 0 : sort_buffer(sorter);
    else
        status = sorter->position ? advance_merge(sorter) : start_merge(sorter);
    if (status < 0)
        return status;
    *record = sorter->entries[sorter->runs.count ? 0 : sorter->position].record;
    sorter->position++;
    return 1;
}

void pp_sorter_rewind(pp_sorter_t *sorter)
{
    sorter->position = 0;
}
