/* Turns what only the .live file has into the blocks that the run would have written. */
#include "parsec_prof/format/live.h"
#include "parsec_prof/format/pack.h"
#include "parsec_prof/format/words.h"
#include "tools/dbpreader/native/trace.h"

#include <sys/param.h>

/* Records that recovery adds come after any that the run can have logged. */
#define FIRST_ADDED_RECORD (UINT64_C(1) << 62)

typedef struct {
    native_trace_t *trace;
    uint64_t sequence;
    pp_packer_t *packer;
    uint8_t *body;
    pp_map_t nb_events; /* so far, by stream: one that has outgrown a ring has chunks in several */
} builder_t;

static bool append_block(builder_t *builder, pp_block_t *block, const void *body)
{
    native_bytes_t *tail = &builder->trace->view.tail;
    size_t at = tail->count;
    if (!pp_array_extend(tail, at + PP_BLOCK_HEADER_SIZE + block->size))
        return false;
    block->sequence = builder->sequence++;
    block->stored_size = block->size;
    pp_block_encode(block, body, tail->items + at);
    memcpy(tail->items + at + PP_BLOCK_HEADER_SIZE, body, block->size);
    return true;
}

/* Leaves out the records that the file has already. */
static bool append_metas(builder_t *builder, uint64_t first, const void *records, size_t size)
{
    pp_input_t in = pp_input(records, size);
    pp_block_t block = {.kind = PP_BLOCK_META, .first = first};
    const uint8_t *start = in.at;
    for (pp_meta_t meta; pp_meta_decode(&in, &meta); block.size = in.at - start)
        if (block.first < builder->trace->nb_contiguous) {
            block.first++;
            start = in.at;
        } else {
            block.records++;
        }
    return block.records == 0 || append_block(builder, &block, start);
}

static bool append_chunk(builder_t *builder, const native_copy_t *chunk)
{
    if (chunk->size <= 8 * PP_CHUNK_WORDS)
        return true;
    uint32_t number = (uint32_t)chunk->words[PP_CHUNK_STREAM];
    const native_stream_t *stream = native_find_stream(builder->trace, number);
    bool is_first;
    uint64_t *nb_events = pp_map_put(&builder->nb_events, &(int64_t){number}, &is_first);
    if (!nb_events)
        return false;
    if (is_first)
        *nb_events = stream ? stream->nb_events : 0;
    uint64_t size = chunk->size / 8, written = stream ? stream->ring_end : 0;
    written = written < chunk->start ? 0 : written - chunk->start;
    if (written >= size)
        return true;

    pp_cursor_t cursor = {.at = chunk->words + PP_CHUNK_WORDS};
    while (cursor.at < chunk->words + size) {
        bool is_new = cursor.at >= chunk->words + written;
        pp_block_t block;
        if (!pp_pack(builder->packer, &cursor, chunk->words + (is_new ? size : written), &block,
                     builder->body)) {
            native_damage(&builder->trace->view, -1, -1, "a buffer in its .live file is damaged");
            break;
        }
        if (!is_new)
            continue;
        block.stream = number;
        block.first = *nb_events;
        block.ring_end = chunk->start + (cursor.at - chunk->words);
        *nb_events += block.events;
        if (!append_block(builder, &block, builder->body))
            return false;
    }
    return true;
}

/* Its packer or body is NULL without memory. */
static builder_t start_builder(native_trace_t *trace)
{
    return (builder_t){trace, trace->walk.sequence, pp_packer_new(false), malloc(PP_PACK_BOUND),
                       PP_MAP(int64_t, uint64_t)};
}

static int finish_builder(builder_t *builder, bool has_memory)
{
    pp_map_free(&builder->nb_events);
    free(builder->packer);
    free(builder->body);
    return has_memory ? 0 : native_no_memory(&builder->trace->view);
}

int native_live_append(native_trace_t *trace, const native_live_t *live)
{
    builder_t builder = start_builder(trace);
    bool has_memory = builder.packer && builder.body;
    for (size_t i = 0; i < live->pieces.count && has_memory; i++) {
        const native_copy_t *piece = &live->pieces.items[i];
        has_memory = append_metas(&builder, piece->start, piece->words, piece->size);
    }
    for (size_t i = 0; i < live->chunks.count && has_memory; i++)
        has_memory = append_chunk(&builder, &live->chunks.items[i]);
    if (has_memory && live->added.count > 0)
        has_memory =
            append_metas(&builder, FIRST_ADDED_RECORD, live->added.items, live->added.count);
    return finish_builder(&builder, has_memory);
}

/* The end becomes a chunk that follows the stream's records. That moves their end past the position
 * of the tentative one, so a second recovery does not add it again. */
static bool append_tentative_end(builder_t *builder, const native_tentative_t *end,
                                 const dbp_scale_t *to_ticks)
{
    const native_stream_t *stream = native_find_stream(builder->trace, end->stream);
    if (!stream || stream->ring_end != end->position)
        return true;
    int64_t converted = dbp_scale_time(to_ticks, end->time, &(size_t){0});
    uint64_t time = MAX((uint64_t)MAX(converted, 0), stream->max_time);
    uint64_t words[PP_CHUNK_WORDS + PP_WORD_OVERHEAD] = {[PP_CHUNK_STREAM] = end->stream};
    pp_word_state_t state = {0};
    uint64_t *at = pp_words_put_time(words + PP_CHUNK_WORDS, &state, time);
    at = pp_words_put(at, &state, PP_END, end->type, end->taskpool, end->id, time, 0);
    return append_chunk(builder, &(native_copy_t){words, 8 * (at - words), end->position});
}

int native_append_tentative_ends(native_trace_t *trace)
{
    builder_t builder = start_builder(trace);
    dbp_scale_t to_ticks = {0};
    bool has_memory = builder.packer && builder.body;
    for (size_t i = 0; i < trace->scale.count && has_memory; i++) {
        const dbp_reading_t *reading = &trace->scale.items[i];
        has_memory = pp_array_add(&to_ticks, (dbp_reading_t){.from = (uint64_t)reading->to,
                                                             .to = (int64_t)reading->from});
    }
    dbp_scale_finish(&to_ticks);
    for (size_t i = 0; i < trace->tentative_ends.count && has_memory; i++)
        has_memory = append_tentative_end(&builder, &trace->tentative_ends.items[i], &to_ticks);
    pp_array_free(&to_ticks);
    return finish_builder(&builder, has_memory);
}
