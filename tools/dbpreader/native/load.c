/* Walks a trace's blocks: keeps its meta records, and notes where its events are. */
#include "base/files/file.h"
#include "tools/dbpreader/native/trace.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>

pp_meta_t native_meta(const uint8_t *bytes)
{
    pp_input_t size = pp_input(bytes, 4), in = pp_input(bytes, pp_get(&size, 4));
    pp_meta_t meta;
    pp_meta_decode(&in, &meta);
    return meta;
}

native_stream_t *native_find_stream(const native_trace_t *trace, int64_t number)
{
    const size_t *position = pp_map_find(&trace->positions, &number);
    return position ? &trace->streams.items[*position] : NULL;
}

static native_stream_t *need_stream(native_trace_t *trace, uint32_t number)
{
    size_t *position = pp_map_find(&trace->positions, &(int64_t){number});
    if (position)
        return &trace->streams.items[*position];
    native_stream_t *stream = pp_array_push(&trace->streams);
    if (!stream || !(position = pp_map_put(&trace->positions, &(int64_t){number}, NULL)))
        return NULL;
    *position = trace->streams.count - 1;
    *stream = (native_stream_t){.number = number, .cpu = -1, .node = -1};
    return stream;
}

static int add_events(native_trace_t *trace, const pp_block_t *block, int64_t offset)
{
    native_stream_t *stream = need_stream(trace, block->stream);
    if (!stream)
        return native_no_memory(&trace->view);
    if (block->first < stream->nb_events || block->first > DBP_MAX_TIME) {
        native_damage(&trace->view, -1, offset, "a block of events is out of order");
        return 0;
    }
    if (!pp_array_add(&stream->blocks, (native_place_t){offset, block->min_time}))
        return native_no_memory(&trace->view);
    stream->missing += block->first - stream->nb_events;
    stream->nb_events = block->first + block->events;
    stream->in_gaps += block->lost;
    stream->ring_end = block->ring_end;
    stream->max_time = block->max_time;
    trace->has_links |= block->flags & PP_BLOCK_HAS_LINKS;
    return 0;
}

/* Returns how many records it kept, of a body that it does not own yet. */
static int add_metas(native_trace_t *trace, const pp_block_t *block, const uint8_t *body)
{
    size_t before = trace->metas.count;
    pp_input_t in = pp_input(body, block->size);
    for (uint64_t serial = block->first; in.at < in.end; serial++) {
        native_meta_t record = {serial, in.at};
        pp_meta_t meta;
        if (!pp_meta_decode(&in, &meta)) {
            native_damage(&trace->view, -1, trace->walk.last, "a definition is malformed");
            break;
        }
        if (serial < trace->nb_contiguous)
            continue;
        if (!pp_array_add(&trace->metas, record)) {
            trace->metas.count = before;
            return native_no_memory(&trace->view);
        }
        trace->nb_contiguous += serial == trace->nb_contiguous;
        if (meta.kind == PP_META_IDENTITY && !trace->identity.kind)
            trace->identity = meta;
        else if (meta.kind == PP_META_END)
            trace->end = meta;
    }
    return (int)(trace->metas.count - before);
}

static int read_metas(native_trace_t *trace, int64_t offset)
{
    pp_block_t block;
    uint8_t *body;
    if (!pp_array_reserve(&trace->bodies, trace->bodies.count + 1))
        return native_no_memory(&trace->view);
    int status = native_read_block(&trace->view, offset, &block, &body);
    if (status == -EBADMSG) {
        native_damage(&trace->view, -1, offset, "a block of definitions is damaged");
        return 0;
    }
    if (status == 0)
        status = add_metas(trace, &block, body);
    if (status > 0)
        trace->bodies.items[trace->bodies.count++] = body;
    else
        free(body);
    return status < 0 ? status : 0;
}

static int read_blocks(native_trace_t *trace, uint64_t limit)
{
    int status = 0;
    pp_block_t block;
    while (status == 0 && limit-- > 0 &&
           (status = native_next_block(&trace->view, &trace->walk, &block)) > 0)
        status = block.kind == PP_BLOCK_META     ? read_metas(trace, trace->walk.last)
                 : block.kind == PP_BLOCK_EVENTS ? add_events(trace, &block, trace->walk.last)
                                                 : 0;
    return status;
}

int native_start(native_trace_t *trace, const source_file_t *file, source_sink_t *sink)
{
    trace->path = file->path;
    trace->view.fd = file->fd;
    trace->view.size = file->size;
    trace->view.sink = sink;
    trace->walk = NATIVE_WALK_START;
    trace->positions = PP_MAP(int64_t, size_t);

    uint8_t bytes[PP_PREAMBLE_SIZE] = {0};
    int64_t count = pp_read_at(file->fd, bytes, sizeof bytes, 0);
    if (count < 0)
        return native_fail(&trace->view, (int)-count, "cannot read it: %s", strerror((int)-count));
    trace->has_preamble = pp_preamble_decode(bytes, &trace->preamble);
    /* A run that goes on rewrites its preamble, so a read can get parts of two. */
    if (!trace->has_preamble && pp_read_at(file->fd, bytes, sizeof bytes, 0) == sizeof bytes)
        trace->has_preamble = pp_preamble_decode(bytes, &trace->preamble);
    if (trace->preamble.version > PP_FORMAT_VERSION)
        return native_fail(&trace->view, ENOTSUP,
                           "it has format version %u, and this release reads up to version %d: "
                           "use a newer parsec_prof%s",
                           trace->preamble.version, PP_FORMAT_VERSION,
                           trace->has_preamble ? ""
                                               : ". If there is none, bytes 8 to 11 are damaged");
    if (count < PP_PREAMBLE_SIZE)
        return native_fail(&trace->view, EBADMSG, "it is cut short after %d bytes", (int)count);
    if (!trace->has_preamble)
        native_damage(&trace->view, -1, 0, "the file's preamble is damaged");
    return read_blocks(trace, 1);
}

static int compare_metas(const void *left, const void *right)
{
    const native_meta_t *a = left, *b = right;
    return PP_COMPARE(a->serial, b->serial);
}

static int compare_streams(const void *left, const void *right)
{
    const native_stream_t *a = left, *b = right;
    return PP_COMPARE(a->number, b->number);
}

static void raise_to(uint64_t *count, int64_t value)
{
    if (value > 0 && (uint64_t)value > *count)
        *count = value;
}

static bool add_reading(dbp_scale_t *scale, int64_t from, int64_t to)
{
    return pp_array_add(scale, (dbp_reading_t){.from = (uint64_t)from, .to = to});
}

/* If threads take turns on a stream, it has the first one's begin and the last one's end. */
static void apply_thread(native_stream_t *stream, const int64_t *numbers)
{
    if (!numbers[PP_THREAD_BEGIN] || stream->is_shared) {
        stream->is_shared = true;
        stream->is_main = false;
        stream->thread_begin = stream->thread_end = 0;
        return;
    }
    if (!stream->thread_begin)
        stream->thread_begin = dbp_bounded(numbers[PP_THREAD_BEGIN]);
    stream->thread_end = dbp_bounded(numbers[PP_THREAD_END]);
    stream->is_main |= numbers[PP_THREAD_FLAGS] & PP_THREAD_FLAG_MAIN;
}

static bool add_cpu_reading(native_stream_t *stream, const int64_t *numbers)
{
    source_cpu_reading_t reading = {numbers[PP_SCHEDULING_TIME], numbers[PP_SCHEDULING_ON_CPU],
                                    numbers[PP_SCHEDULING_IN_QUEUE],
                                    numbers[PP_SCHEDULING_IS_FIRST] != 0};
    return pp_array_add(&stream->cpu_readings, reading);
}

/* False without memory. */
static bool apply(native_trace_t *trace, const uint8_t *bytes)
{
    pp_meta_t meta = native_meta(bytes);
    const int64_t *numbers = meta.numbers;
    native_stream_t *stream = native_find_stream(trace, numbers[PP_SUBJECT]);
    if (meta.kind == PP_META_CLOCK)
        return add_reading(&trace->scale, numbers[PP_CLOCK_TICKS], numbers[PP_CLOCK_MONOTONIC]);
    if (meta.kind == PP_META_SYNC && stream)
        return add_reading(&stream->scale, numbers[PP_SYNC_OWN], numbers[PP_SYNC_REFERENCE]);
    if (meta.kind == PP_META_SCHEDULING && stream)
        return add_cpu_reading(stream, numbers);
    if (meta.kind == PP_META_STREAM && (uint64_t)numbers[PP_SUBJECT] <= UINT32_MAX) {
        if (!(stream = need_stream(trace, numbers[PP_SUBJECT])))
            return false;
        stream->record = bytes;
        stream->is_supplied = numbers[PP_STREAM_FLAGS] & PARSEC_PROF_STREAM_SUPPLIED_TIME;
    } else if (meta.kind == PP_META_PLACE && stream) {
        stream->cpu = (int32_t)numbers[PP_PLACE_CPU];
        stream->node = (int32_t)numbers[PP_PLACE_NODE];
    } else if (meta.kind == PP_META_LOSS && (uint64_t)numbers[PP_LOSS_CAUSE] < NATIVE_CAUSES) {
        raise_to(stream ? &stream->lost[numbers[PP_LOSS_CAUSE]] : &trace->unplaced,
                 numbers[PP_LOSS_COUNT]);
    } else if (meta.kind == PP_META_THREAD && stream) {
        apply_thread(stream, numbers);
    } else if (meta.kind == PP_META_PROGRAM) {
        trace->program_begin = dbp_bounded(numbers[PP_PROGRAM_BEGIN]);
        trace->program_end = dbp_bounded(numbers[PP_PROGRAM_END]);
    } else if (meta.kind == PP_META_RECOVERED) {
        trace->is_recovered = true;
        raise_to(&trace->heartbeat, dbp_bounded(numbers[PP_RECOVERED_ALIVE]));
    }
    return true;
}

static int put_in_order(native_trace_t *trace)
{
    pp_array_sort(&trace->metas, compare_metas);
    native_meta_t *metas = trace->metas.items;
    size_t kept = 0;
    for (size_t i = 0; i < trace->metas.count; i++)
        if (kept == 0 || metas[i].serial != metas[kept - 1].serial)
            metas[kept++] = metas[i];
    trace->metas.count = kept;
    for (size_t i = 0; i < kept; i++)
        if (!apply(trace, metas[i].bytes))
            return native_no_memory(&trace->view);

    dbp_scale_finish(&trace->scale);
    pp_array_sort(&trace->streams, compare_streams);
    for (size_t i = 0; i < trace->streams.count; i++) {
        native_stream_t *stream = &trace->streams.items[i];
        *(size_t *)pp_map_find(&trace->positions, &(int64_t){stream->number}) = i;
        dbp_scale_finish(&stream->scale);
    }
    return 0;
}

/* The .live file is copied before the trace's size is taken, so that what leaves the one while the
 * run goes on is found in the other. */
static int read_with_live(native_trace_t *trace)
{
    native_view_t *view = &trace->view;
    trace->is_being_written = native_is_locked(view->fd);
    native_live_t live;
    int status = native_live_read(trace, &live);
    struct stat now;
    if (fstat(view->fd, &now) == 0 && now.st_size > view->size)
        view->size = now.st_size;
    if (status == 0)
        status = read_blocks(trace, UINT64_MAX);
    trace->torn = view->size - trace->walk.next;
    view->size = trace->walk.next;
    if (trace->end.kind)
        trace->live_path[0] = '\0';
    else if (status == 0 && trace->live_path[0])
        status = native_live_append(trace, &live);
    native_live_free(&live);
    return status;
}

/* Their times can only be turned into ticks once the clock's readings are in order. */
static int read_tentative_ends(native_trace_t *trace)
{
    if (!trace->live_path[0] || trace->tentative_ends.count == 0)
        return 0;
    int status = native_append_tentative_ends(trace);
    return status == 0 ? read_blocks(trace, UINT64_MAX) : status;
}

int native_load(native_trace_t *trace, bool with_live)
{
    int status = with_live ? read_with_live(trace) : 0;
    if (status == 0)
        status = read_blocks(trace, UINT64_MAX);
    if (status == 0)
        status = put_in_order(trace);
    if (status == 0 && with_live)
        status = read_tentative_ends(trace);
    if (status == 0 && !trace->identity.kind && trace->streams.count == 0)
        status = native_fail(&trace->view, EBADMSG,
                             "it holds no block that can be used: the run did not finish starting, "
                             "or the file is cut short or damaged");
    return status;
}

int64_t native_last_time(const native_trace_t *trace)
{
    int64_t last = trace->scale.count ? trace->scale.items[trace->scale.count - 1].to : 0;
    if (trace->end.kind)
        return last;
    if (trace->identity.kind) {
        int64_t start = dbp_bounded(trace->identity.numbers[PP_IDENTITY_START]);
        last = MAX(last, dbp_bounded(start + (int64_t)trace->preamble.alive * PP_ALIVE_UNIT));
    }
    return MAX(last, (int64_t)trace->heartbeat);
}

int64_t native_last_alive(const native_trace_t *trace)
{
    int64_t last = native_last_time(trace);
    for (size_t i = 0, hint = 0; i < trace->streams.count && trace->scale.count > 0; i++) {
        const native_stream_t *stream = &trace->streams.items[i];
        if (!stream->is_supplied && stream->blocks.count > 0)
            last = MAX(last, dbp_scale_time(&trace->scale, stream->max_time, &hint));
    }
    return last;
}

void native_free(native_trace_t *trace)
{
    for (size_t i = 0; i < trace->bodies.count; i++)
        free(trace->bodies.items[i]);
    for (size_t i = 0; i < trace->streams.count; i++) {
        pp_array_free(&trace->streams.items[i].blocks);
        pp_array_free(&trace->streams.items[i].scale);
        pp_array_free(&trace->streams.items[i].cpu_readings);
    }
    pp_array_free(&trace->bodies);
    pp_array_free(&trace->metas);
    pp_array_free(&trace->tentative_ends);
    pp_array_free(&trace->streams);
    pp_array_free(&trace->scale);
    pp_array_free(&trace->view.tail);
    pp_map_free(&trace->positions);
}
