/* Recognises PaRSEC's files, reads their header, and opens them as sources. */
#include "tools/dbpreader/pbt/pbt.h"

#include <errno.h>
#include <stdio.h>

#define BYTE_ORDER_MARK UINT64_C(0x0123456789ABCDEF)

static const char magic[] = "#PARSEC BINARY PROFILE \f";

enum {
    AT_MAGIC = 8,
    AT_BYTE_ORDER = 40,
    AT_BUFFER_SIZE = 48,
    AT_LABEL = 52,
    AT_DICTIONARY_COUNT = 180,
    AT_DICTIONARY = 184,
    AT_INFORMATION_COUNT = 192,
    AT_INFORMATION = 200,
    AT_RANK = 208,
    AT_STREAM_COUNT = 212,
    AT_STREAMS = 216,
    HEADER_BYTES = 224,
    /* Before release 3.0, the number of ranks comes before the streams. */
    OLD_AT_NB_RANKS = 212,
    OLD_AT_STREAM_COUNT = 216,
    OLD_AT_STREAMS = 224,
    OLD_HEADER_BYTES = 232,
    LABEL_BYTES = 128,
    LEAST_BUFFER = 256
};

typedef struct {
    char label[LABEL_BYTES + 1], run_id[LABEL_BYTES + 1];
    int32_t rank, nb_ranks;
    pbt_table_t dictionary, streams, information;
} header_t;

static bool has_magic(const uint8_t *head, size_t size)
{
    return size >= AT_MAGIC + strlen(magic) && memcmp(head + AT_MAGIC, magic, strlen(magic)) == 0;
}

/* Release 4 writes the magic text only at a clean exit. */
static bool recognise(const uint8_t *head, size_t size)
{
    return has_magic(head, size) ||
           (size >= AT_BUFFER_SIZE && (pbt_u64(head + AT_BYTE_ORDER, false) == BYTE_ORDER_MARK ||
                                       pbt_u64(head + AT_BYTE_ORDER, true) == BYTE_ORDER_MARK));
}

/* Release 3.0 can end the label in each rank's process id. */
static void name_run(header_t *header)
{
    memcpy(header->run_id, header->label, sizeof header->label);
    char *last = strrchr(header->run_id, '_');
    if (last && last[1] && !last[1 + strspn(last + 1, "0123456789")])
        *last = '\0';
}

static pbt_table_t table_at(const pbt_t *pbt, const uint8_t *bytes, size_t count, size_t first)
{
    return (pbt_table_t){(int64_t)pbt_u64(bytes + first, pbt->is_swapped),
                         (int32_t)pbt_u32(bytes + count, pbt->is_swapped)};
}

static bool is_table_of_streams(const pbt_input_t *input, pbt_table_t table)
{
    uint8_t bytes[PBT_BUFFER_HEAD];
    pbt_head_t head;
    if (table.first <= 0 || table.first % input->pbt->buffer_size ||
        table.first >= input->file->size)
        return false;
    int64_t size = dbp_pbt_read(input, bytes, sizeof bytes, table.first);
    return size > 0 &&
           !dbp_pbt_check_head(input->pbt, bytes, size, table.first, PBT_STREAMS, &head);
}

/* No field gives the release, so the older layout is the one whose offset leads to the streams. */
static void try_old_layout(const pbt_input_t *input, const uint8_t *bytes, header_t *header)
{
    pbt_table_t streams = table_at(input->pbt, bytes, OLD_AT_STREAM_COUNT, OLD_AT_STREAMS);
    int32_t nb_ranks = (int32_t)pbt_u32(bytes + OLD_AT_NB_RANKS, input->pbt->is_swapped);
    if (nb_ranks <= 0 || is_table_of_streams(input, header->streams) ||
        !is_table_of_streams(input, streams))
        return;
    header->streams = streams;
    header->nb_ranks = header->rank < nb_ranks ? nb_ranks : 0;
}

static int read_header(const pbt_input_t *input, header_t *header)
{
    pbt_t *pbt = input->pbt;
    uint8_t bytes[OLD_HEADER_BYTES] = {0};
    int64_t size = dbp_pbt_read(input, bytes, sizeof bytes, 0);
    if (size < HEADER_BYTES)
        return size < 0 ? (int)size
                        : dbp_source_fail(input->sink, -EBADMSG,
                                          "the file is cut short inside its header");
    pbt->is_swapped = pbt_u64(bytes + AT_BYTE_ORDER, true) == BYTE_ORDER_MARK;
    pbt->buffer_size = (int32_t)pbt_u32(bytes + AT_BUFFER_SIZE, pbt->is_swapped);
    *header = (header_t){.rank = (int32_t)pbt_u32(bytes + AT_RANK, pbt->is_swapped),
                         .dictionary = table_at(pbt, bytes, AT_DICTIONARY_COUNT, AT_DICTIONARY),
                         .streams = table_at(pbt, bytes, AT_STREAM_COUNT, AT_STREAMS),
                         .information = table_at(pbt, bytes, AT_INFORMATION_COUNT, AT_INFORMATION)};
    memcpy(header->label, bytes + AT_LABEL, LABEL_BYTES);
    name_run(header);
    if (pbt->buffer_size < LEAST_BUFFER)
        return dbp_source_fail(input->sink, -EBADMSG,
                               "its header is damaged: the buffer size at offset 48 is impossible");
    int64_t first = header->dictionary.first;
    if (header->dictionary.count <= 0 || first <= 0 || first % pbt->buffer_size)
        return dbp_source_fail(
            input->sink, -EBADMSG,
            "the run did not finish, so PaRSEC never wrote the dictionary that its "
            "events need (or the header is damaged); with the drop-in recorder, a "
            "killed run stays readable");
    try_old_layout(input, bytes, header);
    return 0;
}

static int identify_as(const pbt_input_t *input, header_t *header)
{
    int status = read_header(input, header);
    if (status < 0)
        return status;
    source_identity_t identity = {.rank = header->rank,
                                  .nb_ranks = header->nb_ranks,
                                  .traced_ranks = "",
                                  .run_id = header->run_id,
                                  .label = header->label,
                                  .hostname = "",
                                  .live_path = "",
                                  .finished = true,
                                  .boot_id = ""};
    return input->sink->identity(input->sink, &identity);
}

static int identify(const source_file_t *file, source_sink_t *sink)
{
    header_t header;
    return identify_as(&(pbt_input_t){&(pbt_t){0}, file, sink}, &header);
}

/* Where the table of streams is lost, their chains of buffers can still be found. */
static int add_lost_streams(const pbt_input_t *input)
{
    pbt_orphans_t orphans = {0};
    pbt_t *pbt = input->pbt;
    int status = dbp_pbt_find_orphans(input, &orphans);
    for (size_t i = 0; i < orphans.count && status >= 0; i++) {
        char name[64];
        snprintf(name, sizeof name, "recovered from offset %lld",
                 (long long)orphans.items[i].first);
        if (pbt->streams.count == PARSEC_PROF_MAX_STREAMS)
            break;
        if (!pp_array_add(&pbt->streams, (pbt_stream_t){orphans.items[i].first, PBT_UNKNOWN_COUNT}))
            status = -ENOMEM;
        else
            status = input->sink->stream(
                input->sink, &(source_stream_t){.description = name, .core = -1, .numa_node = -1});
    }
    pp_array_free(&orphans);
    return status;
}

static int read_tables(const pbt_input_t *input)
{
    header_t header;
    int status = identify_as(input, &header);
    if (status >= 0)
        status = dbp_pbt_read_dictionary(input, header.dictionary);
    if (status == 0 && !input->pbt->types.count)
        return dbp_source_fail(
            input->sink, -EBADMSG,
            "its dictionary at offset %lld is missing, so no event can be read: the run did "
            "not finish, or the file is %s",
            (long long)header.dictionary.first,
            header.dictionary.first + input->pbt->buffer_size > input->file->size ? "cut short"
                                                                                  : "damaged");
    if (status >= 0)
        status = dbp_pbt_read_streams(input, header.streams);
    if (status == 0)
        status = add_lost_streams(input);
    return status < 0 ? status : dbp_pbt_read_information(input, header.information);
}

static void close_source(source_t *source)
{
    pbt_t *pbt = (pbt_t *)source;
    pp_array_free(&pbt->types);
    pp_array_free(&pbt->numbers);
    pp_array_free(&pbt->streams);
    free(pbt);
}

static int open_source(const source_file_t *file, source_sink_t *sink, source_t **source)
{
    pbt_t *pbt = calloc(1, sizeof *pbt);
    if (!pbt)
        return -ENOMEM;
    int status = read_tables(&(pbt_input_t){pbt, file, sink});
    if (status < 0) {
        close_source((source_t *)pbt);
        return status;
    }
    *source = (source_t *)pbt;
    return 0;
}

const source_format_t source_format_parsec = {
    .recognise = recognise,
    .identify = identify,
    .open = open_source,
    .close = close_source,
    .scan_open = dbp_pbt_scan_open,
    .scan_first_time = dbp_pbt_scan_first_time,
    .scan_read = dbp_pbt_scan_read,
    .scan_progress = dbp_pbt_scan_progress,
    .scan_close = dbp_pbt_scan_close,
};
