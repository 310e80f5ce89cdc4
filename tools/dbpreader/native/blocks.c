/* Finds blocks by their headers, and checks and inflates their bodies. */
#include "tools/dbpreader/native/blocks.h"

#include "base/files/file.h"
#include "parsec_prof/format/codec.h"

#include <errno.h>
#include <inttypes.h>
#include <zlib.h>

enum { SEARCH_WINDOW = 16384, MAX_INFLATION = 1032 };

/* No read crosses from the file into the tail. Returns how many bytes there were. */
static int64_t read_bytes(const native_view_t *view, void *bytes, size_t size, int64_t offset)
{
    bool in_tail = offset >= view->size;
    int64_t left = view->size + (in_tail ? (int64_t)view->tail.count : 0) - offset;
    if (left <= 0)
        return 0;
    size = (int64_t)size < left ? size : (size_t)left;
    if (in_tail) {
        memcpy(bytes, view->tail.items + (offset - view->size), size);
        return (int64_t)size;
    }
    int64_t count = pp_read_at(view->fd, bytes, size, offset);
    if (count < 0)
        return native_fail(view, (int)-count, "cannot read at byte %" PRId64 ": %s", offset,
                           strerror((int)-count));
    return count;
}

static bool is_whole(const native_view_t *view, int64_t offset, const pp_block_t *block)
{
    int64_t end = view->size + (offset >= view->size ? (int64_t)view->tail.count : 0);
    return offset + PP_BLOCK_HEADER_SIZE + block->stored_size <= end;
}

static int read_header(const native_view_t *view, int64_t offset, pp_block_t *block)
{
    uint8_t header[PP_BLOCK_HEADER_SIZE];
    int64_t count = read_bytes(view, header, sizeof header, offset);
    if (count < 0)
        return (int)count;
    return count == sizeof header && pp_block_decode(header, block) &&
           is_whole(view, offset, block);
}

/* Moves *offset to the first whole block at or after it. */
static int search(const native_view_t *view, int64_t *offset, pp_block_t *block)
{
    uint8_t window[SEARCH_WINDOW];
    for (int64_t start = *offset; start < view->size;
         start += SEARCH_WINDOW - PP_BLOCK_HEADER_SIZE + 1) {
        int64_t count = read_bytes(view, window, sizeof window, start);
        if (count < 0)
            return (int)count;
        for (int64_t at = 0; at + PP_BLOCK_HEADER_SIZE <= count; at++) {
            *offset = start + at;
            if (window[at] == (uint8_t)PP_BLOCK_MARKER[0] && pp_block_decode(window + at, block) &&
                is_whole(view, *offset, block))
                return 1;
        }
    }
    return 0;
}

int native_next_block(native_view_t *view, native_walk_t *walk, pp_block_t *block)
{
    for (;;) {
        int64_t expected = walk->next, offset = expected;
        int found = read_header(view, offset, block);
        if (found == 0 && offset < view->size) {
            offset = walk->last + 1; /* if bytes were cut out, it starts inside the last block */
            found = search(view, &offset, block);
        }
        if (found <= 0)
            return found;
        walk->last = offset;
        walk->next = offset + PP_BLOCK_HEADER_SIZE + block->stored_size;
        if (offset > expected)
            native_damage(view, -1, expected, "%" PRId64 " bytes hold no sound block",
                          offset - expected);
        else if (block->sequence > walk->sequence)
            native_damage(view, -1, offset, "%" PRIu64 " blocks are missing before this one",
                          block->sequence - walk->sequence);
        if (block->sequence >= walk->sequence) {
            walk->sequence = block->sequence + 1;
            return 1;
        }
        native_damage(view, -1, offset, "a block is repeated, or belongs to another trace");
    }
}

static int inflate_body(const pp_block_t *block, uint8_t **body)
{
    if (block->codec == PP_CODEC_NONE)
        return block->size == block->stored_size ? 0 : -EBADMSG;
    if (block->codec != PP_CODEC_ZLIB || block->size / MAX_INFLATION > block->stored_size)
        return -EBADMSG;
    uint8_t *inflated = malloc(block->size + 1);
    uLongf size = block->size;
    int result = inflated ? uncompress(inflated, &size, *body, block->stored_size) : Z_MEM_ERROR;
    free(*body);
    *body = inflated;
    return result == Z_MEM_ERROR ? -ENOMEM : result == Z_OK && size == block->size ? 0 : -EBADMSG;
}

int native_read_block(native_view_t *view, int64_t offset, pp_block_t *block, uint8_t **body)
{
    *body = NULL;
    int found = read_header(view, offset, block);
    if (found <= 0)
        return found < 0 ? found : native_fail(view, ESTALE, "it changed while it was being read");
    if (!(*body = malloc(block->stored_size + 1)))
        return native_no_memory(view);
    int64_t count = read_bytes(view, *body, block->stored_size, offset + PP_BLOCK_HEADER_SIZE);
    int status = count < 0 ? (int)count : -EBADMSG;
    if (count == block->stored_size && pp_crc32(*body, count) == block->crc)
        status = inflate_body(block, body);
    if (status < 0) {
        free(*body);
        *body = NULL;
    }
    return status == -ENOMEM && count >= 0 ? native_no_memory(view) : status;
}
