/* Deflates the page's records as they come, into a buffer of fixed size. */
#include "tools/parsec-prof/export/html/records.h"
#include "base/storage/bytes.h"

/* The page holds the records unpacked, so their size counts even where they pack well. */
enum { MOST_UNPACKED = 64 << 20, BATCH = 64 << 10, DEFLATE_LEVEL = 4 };

bool records_open(records_t *records, size_t capacity)
{
    *records = (records_t){.packed = malloc(capacity)};
    records->stream.next_out = records->packed;
    records->stream.avail_out = capacity;
    return records->packed && deflateInit(&records->stream, DEFLATE_LEVEL) == Z_OK;
}

bool records_pack(records_t *records, bool is_last)
{
    if (!records->is_too_big && (is_last || records->pending.bytes.count >= BATCH)) {
        records->stream.next_in = records->pending.bytes.items;
        records->stream.avail_in = records->pending.bytes.count;
        deflate(&records->stream, is_last ? Z_FINISH : Z_NO_FLUSH);
        records->pending.bytes.count = 0;
        records->is_too_big =
            !records->stream.avail_out || records->stream.total_in > MOST_UNPACKED;
    }
    return !records->is_too_big && !records->pending.failed;
}

size_t records_size(const records_t *records)
{
    return records->stream.total_in + records->pending.bytes.count;
}

void records_int(records_t *records, int64_t value)
{
    buffer_uint(&records->pending, pp_zigzag((uint64_t)value));
}

void records_free(records_t *records)
{
    deflateEnd(&records->stream);
    free(records->packed);
    pp_array_free(&records->pending.bytes);
}
