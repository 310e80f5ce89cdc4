/* PaRSEC's trace format: equal-sized buffers in chains, in the writer's byte order. Nothing in a
 * file is aligned, and nothing is trusted. */
#ifndef DBP_PBT_PBT_H
#define DBP_PBT_PBT_H

#include "base/containers/array.h"
#include "tools/dbpreader/source.h"

enum { PBT_EVENTS = 1, PBT_DICTIONARY, PBT_STREAMS, PBT_INFORMATION };
enum { PBT_BUFFER_HEAD = 25, PBT_EVENT_BYTES = 24, PBT_EVENT_TIME = 16, PBT_END_OF_CHAIN = -1 };

#define PBT_UNKNOWN_COUNT UINT64_MAX

typedef struct {
    uint32_t offset, size;
} pbt_number_t;

typedef struct {
    uint32_t payload_size;
    uint32_t first_number, nb_numbers; /* the fields to swap */
} pbt_type_t;

typedef struct {
    int64_t first; /* its first buffer */
    uint64_t nb_events;
} pbt_stream_t;

/* What a source_t is for this format. */
typedef struct {
    bool is_swapped;
    int64_t buffer_size;
    PP_ARRAY(pbt_type_t) types;
    PP_ARRAY(pbt_number_t) numbers;
    PP_ARRAY(pbt_stream_t) streams;
} pbt_t;

/* A file being read. */
typedef struct {
    pbt_t *pbt;
    const source_file_t *file;
    source_sink_t *sink;
} pbt_input_t;

typedef struct {
    int64_t first, count; /* of a chain's buffers, and of its entries */
} pbt_table_t;

typedef struct {
    int64_t next;
    uint64_t count;
} pbt_head_t;

static inline uint16_t pbt_u16(const uint8_t *at, bool is_swapped)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return is_swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t pbt_u32(const uint8_t *at, bool is_swapped)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return is_swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t pbt_u64(const uint8_t *at, bool is_swapped)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return is_swapped ? __builtin_bswap64(value) : value;
}

/* buffers.c */
/* The number of bytes read. A failure has been passed to the sink. */
int64_t dbp_pbt_read(const pbt_input_t *input, void *data, int64_t size, int64_t offset);
/* One bit for each buffer of the file; NULL without memory. */
uint8_t *dbp_pbt_marks(const pbt_input_t *input);
/* NULL if a chain can go on at `offset`, else why not. */
const char *dbp_pbt_check_link(const pbt_input_t *input, const uint8_t *marks, int64_t offset);
void dbp_pbt_mark(const pbt_input_t *input, uint8_t *marks, int64_t offset);
/* NULL if the `size` bytes start a buffer of `kind` at `offset`, else why not. */
const char *dbp_pbt_check_head(const pbt_t *pbt, const uint8_t *bytes, int64_t size, int64_t offset,
                               int kind, pbt_head_t *head);

/* tables.c: deliver the three tables to the sink. Each returns 1 if it is whole, else 0. */
int dbp_pbt_read_dictionary(const pbt_input_t *input, pbt_table_t table);
int dbp_pbt_read_streams(const pbt_input_t *input, pbt_table_t table);
int dbp_pbt_read_information(const pbt_input_t *input, pbt_table_t table);

/* orphans.c: the chains of event buffers that no stream leads to, ordered by their first event. */
typedef struct {
    int64_t first, time;
    uint64_t nb_events;
    bool is_tail; /* it ends as a stream does */
    bool is_taken;
} pbt_orphan_t;

typedef PP_ARRAY(pbt_orphan_t) pbt_orphans_t;

int dbp_pbt_find_orphans(const pbt_input_t *input, pbt_orphans_t *orphans);
/* Takes the one that most likely continues a stream which broke off at `time` with `missing`
 * events to come; NULL if none can. */
const pbt_orphan_t *dbp_pbt_adopt(pbt_orphans_t *orphans, int64_t time, uint64_t missing);

/* scan.c: as in source_format_t. */
int dbp_pbt_scan_open(source_t *source, const source_file_t *file, source_sink_t *sink,
                      scan_t **result);
int64_t dbp_pbt_scan_first_time(const scan_t *scan, uint32_t stream);
int dbp_pbt_scan_read(scan_t *handle, uint32_t stream, pp_record_t **records);
int64_t dbp_pbt_scan_progress(const scan_t *scan);
void dbp_pbt_scan_close(scan_t *handle);

#endif
