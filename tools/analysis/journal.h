/* A sequence of integers that is written once and read many times. Small numbers take one byte, and
 * all but the last block go to a temporary file, so memory does not grow with the trace. */
#ifndef PP_TOOLS_ANALYSIS_JOURNAL_H
#define PP_TOOLS_ANALYSIS_JOURNAL_H

#include "base/containers/array.h"

#include "base/storage/bytes.h"
#include <stdint.h>

enum { JOURNAL_BLOCK = 1 << 18, JOURNAL_MAX_RECORD = 128 };

typedef struct journal {
    const char *folder;
    int *error; /* gets the first failure, as a negative errno value */
    int fd;
    PP_ARRAY(uint32_t) sizes; /* of the blocks in the file */
    size_t used;
    uint8_t block[JOURNAL_BLOCK];
} journal_t;

typedef struct journal_reader {
    const journal_t *journal;
    const uint8_t *at, *end;
    uint8_t *buffer;
    size_t next_block;
} journal_reader_t;

/* `journal` must be zeroed. */
void journal_init(journal_t *journal, const char *folder, int *error);
void journal_free(journal_t *journal);
void journal_spill(journal_t *journal);

/* Where to put a record of at most JOURNAL_MAX_RECORD bytes. Pass its end to journal_commit(). */
static inline uint8_t *journal_room(journal_t *journal)
{
    if (journal->used > JOURNAL_BLOCK - JOURNAL_MAX_RECORD)
        journal_spill(journal);
    return journal->block + journal->used;
}

static inline void journal_commit(journal_t *journal, const uint8_t *end)
{
    journal->used = (size_t)(end - journal->block);
}

/* Puts the difference from `*previous`, which it updates. */
static inline uint8_t *journal_put_change(uint8_t *at, int64_t *previous, int64_t value)
{
    uint64_t change = (uint64_t)value - (uint64_t)*previous;
    *previous = value;
    return pp_put_varint(at, pp_zigzag(change));
}

/* Start a reader as `{.journal = journal}`, and read it to its end, which frees its buffer. */
bool journal_refill(journal_reader_t *reader);

/* Whether there is another record. */
static inline bool journal_more(journal_reader_t *reader)
{
    return reader->at != reader->end || journal_refill(reader);
}

static inline uint64_t journal_get(journal_reader_t *reader)
{
    const uint8_t *at = reader->at;
    uint64_t value = *at & 0x7F;
    for (unsigned shift = 7; *at++ & 0x80; shift += 7)
        value |= (uint64_t)(*at & 0x7F) << shift;
    reader->at = at;
    return value;
}

static inline int64_t journal_get_change(journal_reader_t *reader, int64_t *previous)
{
    uint64_t coded = journal_get(reader);
    return *previous = (int64_t)((uint64_t)*previous + pp_unzigzag(coded));
}

#endif
