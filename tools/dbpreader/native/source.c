/* Our format as a source. A trace is loaded again for each pass, so that a run of thousands of
 * ranks holds next to nothing for those that are not being read. */
#include "tools/dbpreader/native/scan.h"
#include "tools/dbpreader/native/trace.h"

#include <errno.h>

/* A longer tail is made again for each pass, unless its run is still changing it. */
enum { MAX_KEPT_TAIL = 16384 };

struct source {
    uint64_t nonce;
    size_t nb_streams;
    bool is_frozen; /* passes read `size` bytes of the file, and then `tail` */
    int64_t size;
    native_bytes_t tail;
};

static bool recognise(const uint8_t *head, size_t size)
{
    if (size > 0 && memcmp(head, PP_FILE_MAGIC, size < PP_MARKER_SIZE ? size : PP_MARKER_SIZE) == 0)
        return true;
    /* With its start damaged, a sound block header still tells. */
    const uint8_t *marker = memmem(head, size, PP_BLOCK_MARKER, PP_MARKER_SIZE);
    pp_block_t block;
    return marker && head + size - marker >= PP_BLOCK_HEADER_SIZE &&
           pp_block_decode(marker, &block);
}

static int identify(const source_file_t *file, source_sink_t *sink)
{
    native_trace_t trace = {.view.is_quiet = true};
    int status = native_start(&trace, file, sink);
    if (status == 0 && !trace.identity.kind)
        status = native_load(&trace, true);
    if (status == 0) {
        native_live_locate(&trace);
        status = native_deliver_identity(&trace, sink);
    }
    native_free(&trace);
    return status;
}

static int keep(native_trace_t *trace, source_t **result)
{
    source_t *source = malloc(sizeof *source);
    if (!source)
        return native_no_memory(&trace->view);
    *result = source;
    *source =
        (source_t){.nonce = trace->preamble.nonce,
                   .nb_streams = trace->streams.count,
                   .is_frozen = trace->is_being_written || trace->view.tail.count <= MAX_KEPT_TAIL,
                   .size = trace->view.size};
    if (source->is_frozen) {
        source->tail = trace->view.tail;
        trace->view.tail = (native_bytes_t){0};
    }
    return 0;
}

static int open_source(const source_file_t *file, source_sink_t *sink, source_t **source)
{
    native_trace_t trace = {0};
    int status = native_start(&trace, file, sink);
    if (status == 0)
        status = native_load(&trace, true);
    if (status == 0)
        status = native_deliver_identity(&trace, sink);
    if (status >= 0)
        status = native_deliver_rest(&trace, sink);
    if (status >= 0)
        status = keep(&trace, source);
    native_free(&trace);
    return status;
}

static void close_source(source_t *source)
{
    if (source)
        pp_array_free(&source->tail);
    free(source);
}

static int load_again(const source_t *source, const source_file_t *file, source_sink_t *sink,
                      native_trace_t *trace)
{
    source_file_t part = {file->path, file->fd, source->is_frozen ? source->size : file->size};
    trace->view.is_quiet = true;
    int status = native_start(trace, &part, sink);
    if (status == 0 && !pp_array_append(&trace->view.tail, source->tail.items, source->tail.count))
        return native_no_memory(&trace->view);
    if (status == 0)
        status = native_load(trace, !source->is_frozen);
    trace->view.is_quiet = false;
    if (status == 0 &&
        (trace->preamble.nonce != source->nonce || trace->streams.count != source->nb_streams))
        return native_fail(&trace->view, ESTALE, "it was replaced while it was being read");
    return status;
}

static int open_scan(source_t *source, const source_file_t *file, source_sink_t *sink,
                     scan_t **result)
{
    scan_t *scan = calloc(1, sizeof *scan);
    if (!scan)
        return dbp_source_fail(sink, -ENOMEM, "out of memory");
    int status = load_again(source, file, sink, &scan->trace);
    if (status == 0)
        status = native_scan_start(scan);
    if (status < 0)
        native_scan_close(scan);
    else
        *result = scan;
    return status;
}

static int64_t first_time(const scan_t *scan, uint32_t stream)
{
    return scan->cursors[stream].first_time;
}

static size_t cpu_readings(const scan_t *scan, uint32_t number,
                           const source_cpu_reading_t **readings)
{
    const native_stream_t *stream = &scan->trace.streams.items[number];
    *readings = stream->cpu_readings.items;
    return stream->is_shared ? 0 : stream->cpu_readings.count;
}

static int64_t progress(const scan_t *scan)
{
    return scan->progress;
}

const source_format_t source_format_native = {.recognise = recognise,
                                              .identify = identify,
                                              .open = open_source,
                                              .close = close_source,
                                              .scan_open = open_scan,
                                              .scan_first_time = first_time,
                                              .scan_read = native_scan_read,
                                              .scan_cpu_readings = cpu_readings,
                                              .scan_progress = progress,
                                              .scan_close = native_scan_close};
