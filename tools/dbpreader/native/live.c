/* Finds and copies a .live file, which its run may still be changing. */
#include "tools/dbpreader/native/trace.h"

#include "base/files/file.h"
#include "parsec_prof/format/live.h"
#include "parsec_prof/format/words.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_exactly(const native_live_t *live, void *bytes, size_t size, uint64_t offset)
{
    return pp_read_at(live->fd, bytes, size, (int64_t)offset) == (int64_t)size;
}

static int damaged(const native_live_t *live, uint64_t offset)
{
    native_damage(&live->trace->view, -1, -1, "its .live file is damaged near byte %" PRIu64,
                  offset);
    return 0;
}

static int add_record(native_live_t *live, const pp_meta_t *meta)
{
    size_t at = live->added.count;
    if (!pp_array_extend(&live->added, at + pp_meta_size(meta)))
        return -ENOMEM;
    pp_meta_encode(meta, live->added.items + at);
    return 0;
}

static int add_loss(native_live_t *live, int64_t stream, pp_cause_t cause, uint64_t count)
{
    pp_meta_t loss = {PP_META_LOSS, {stream, cause, (int64_t)count}, {NULL}};
    return count ? add_record(live, &loss) : 0;
}

/* The area of a file that was cut short keeps what is left of it. */
static int copy(const native_live_t *live, native_copy_t *copy, uint64_t offset)
{
    if (!(copy->words = calloc(copy->size / 8 + PP_CHUNK_WORDS, 8)))
        return -ENOMEM;
    int64_t count = pp_read_at(live->fd, copy->words, copy->size, (int64_t)offset);
    if (count == (int64_t)copy->size)
        return 0;
    copy->size = count < 0 ? 0 : count;
    return damaged(live, offset + copy->size);
}

static int copy_chunk(native_live_t *live, uint64_t ring, uint64_t chunk_words, uint64_t number)
{
    uint64_t offset = ring + 8 * (PP_RING_WORDS + number % PP_RING_CHUNKS * chunk_words);
    uint64_t head[PP_CHUNK_WORDS], consumed;
    if (!read_exactly(live, head, sizeof head, offset) || head[PP_CHUNK_USED] > 8 * chunk_words ||
        head[PP_CHUNK_USED] < sizeof head)
        return damaged(live, offset);
    native_copy_t *chunk = pp_array_push(&live->chunks);
    if (!chunk)
        return -ENOMEM;
    *chunk = (native_copy_t){.size = head[PP_CHUNK_USED], .start = number * chunk_words};
    int status = copy(live, chunk, offset);
    /* If it has been consumed meanwhile, the copy may be torn, but the trace has it all. */
    if (read_exactly(live, &consumed, 8, ring + 8 * PP_RING_CONSUMED) && consumed > number)
        chunk->size = 0;
    return status;
}

/* A thread that still polls renews its tentative end far sooner than this, even if it sleeps
 * between polls or shares its core. Its span stays open. */
enum { TENTATIVE_GRACE_NS = 100000000 };

static int note_tentative_end(const native_live_t *live, const uint64_t *ring)
{
    const uint64_t *words = ring + PP_RING_TENTATIVE;
    native_tentative_t end = {.stream = (uint32_t)(ring[PP_RING_STREAM] - 1),
                              .type = words[PP_TENTATIVE_TYPE] & PP_WORD_TYPE_MASK,
                              .taskpool = words[PP_TENTATIVE_TYPE] >> 32,
                              .id = words[PP_TENTATIVE_ID],
                              .position = words[PP_TENTATIVE_POSITION],
                              .time = words[PP_TENTATIVE_TIME]};
    bool is_outlived =
        live->heartbeat > end.time && live->heartbeat - end.time > TENTATIVE_GRACE_NS;
    if (!ring[PP_RING_STREAM] || !end.position || !is_outlived)
        return 0;
    return pp_array_add(&live->trace->tentative_ends, end) ? 0 : -ENOMEM;
}

static int copy_ring(native_live_t *live, uint64_t offset, uint64_t bytes)
{
    uint64_t ring[PP_RING_WORDS];
    if (bytes < sizeof ring || !read_exactly(live, ring, sizeof ring, offset) ||
        ring[PP_RING_CHUNK_WORDS] > (bytes - sizeof ring) / 8 / PP_RING_CHUNKS)
        return damaged(live, offset);
    int status = note_tentative_end(live, ring);
    for (int cause = 0; cause < PP_RING_CAUSES && ring[PP_RING_STREAM] && status == 0; cause++)
        status =
            add_loss(live, (int64_t)(ring[PP_RING_STREAM] - 1), cause, ring[PP_RING_LOST + cause]);
    uint64_t number = ring[PP_RING_CONSUMED], produced = ring[PP_RING_PRODUCED];
    if (number < produced && produced - number > PP_RING_CHUNKS)
        number = produced - PP_RING_CHUNKS;
    for (; number < produced && status == 0; number++)
        status = copy_chunk(live, offset, ring[PP_RING_CHUNK_WORDS], number);
    return status;
}

static int copy_piece(native_live_t *live, uint64_t offset, uint64_t bytes)
{
    uint64_t head[PP_LOG_WORDS];
    if (bytes < sizeof head || !read_exactly(live, head, sizeof head, offset) ||
        head[PP_LOG_USED] > bytes - sizeof head || head[PP_LOG_USED] > PP_MAX_BODY)
        return damaged(live, offset);
    native_copy_t *piece = pp_array_push(&live->pieces);
    if (!piece)
        return -ENOMEM;
    *piece = (native_copy_t){.size = head[PP_LOG_USED], .start = head[PP_LOG_FIRST]};
    return copy(live, piece, offset + sizeof head);
}

static int copy_areas(native_live_t *live, uint64_t kind)
{
    enum { MIN_AREA = 32, MAX_AREA = INT32_MAX };
    uint64_t area[PP_AREA_BYTES + 1];
    int status = 0;
    for (uint64_t offset = 0;
         status == 0 && read_exactly(live, area, sizeof area, offset) && area[PP_AREA_KIND] != 0;
         offset += area[PP_AREA_BYTES]) {
        if (area[PP_AREA_BYTES] < MIN_AREA || area[PP_AREA_BYTES] > MAX_AREA)
            return kind == PP_AREA_RING ? damaged(live, offset) : 0;
        if (area[PP_AREA_KIND] == kind)
            status =
                (kind == PP_AREA_RING ? copy_ring : copy_piece)(live, offset, area[PP_AREA_BYTES]);
    }
    return status;
}

/* Without a sound preamble, only the name can say that the two files belong together. */
static bool try_path(native_live_t *live, const char *path, bool is_beside, uint64_t *header)
{
    const native_trace_t *trace = live->trace;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (live->fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return false;
    if (read_exactly(live, header, 8 * PP_HEADER_WORDS, 0) &&
        header[PP_AREA_KIND] == PP_AREA_HEADER &&
        (trace->has_preamble ? header[PP_HEADER_NONCE] == trace->preamble.nonce : is_beside))
        return true;
    close(live->fd);
    return false;
}

/* Beside the trace, where the run had it, or under that name in the trace's folder. */
static bool find(native_live_t *live, uint64_t *header)
{
    native_trace_t *trace = live->trace;
    char *path = trace->live_path;
    int length = (int)strlen(trace->path) - (pp_ends_with(trace->path, ".gz") ? 3 : 0);
    snprintf(path, PATH_MAX, "%.*s" PP_LIVE_SUFFIX, length, trace->path);
    if (try_path(live, path, true, header))
        return true;
    const char *original = trace->identity.kind ? trace->identity.texts[PP_IDENTITY_LIVE] : "";
    snprintf(path, PATH_MAX, "%s", original);
    if (try_path(live, path, false, header))
        return true;
    const char *name = strrchr(original, '/'), *slash = strrchr(trace->path, '/');
    snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - trace->path) : 0, trace->path,
             name ? name + 1 : "");
    if (try_path(live, path, false, header))
        return true;
    path[0] = '\0';
    return false;
}

/* The rings before the log, which then defines all that they use. */
static int copy_all(native_live_t *live, const uint64_t *header)
{
    if (header[PP_HEADER_VERSION] != PP_LIVE_VERSION) {
        native_damage(&live->trace->view, -1, -1,
                      "its .live file has format version %" PRIu64
                      ", and this release reads version %d",
                      header[PP_HEADER_VERSION], PP_LIVE_VERSION);
        live->trace->live_path[0] = '\0';
        return 0;
    }
    live->heartbeat = header[PP_HEADER_ALIVE];
    pp_meta_t recovered = {PP_META_RECOVERED, {(int64_t)header[PP_HEADER_ALIVE]}, {NULL}};
    int status = add_record(live, &recovered);
    if (status == 0)
        status = add_loss(live, -1, PP_CAUSE_NO_MEMORY, header[PP_HEADER_UNPLACED]);
    if (status == 0)
        status = copy_areas(live, PP_AREA_RING);
    return status == 0 ? copy_areas(live, PP_AREA_LOG) : status;
}

bool native_is_locked(int fd)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int native_live_read(native_trace_t *trace, native_live_t *live)
{
    *live = (native_live_t){.trace = trace};
    uint64_t header[PP_HEADER_WORDS];
    if (!find(live, header))
        return 0;
    trace->is_being_written |= native_is_locked(live->fd);
    int status = copy_all(live, header);
    close(live->fd);
    return status < 0 ? native_no_memory(&trace->view) : 0;
}

void native_live_locate(native_trace_t *trace)
{
    native_live_t live = {.trace = trace};
    uint64_t header[PP_HEADER_WORDS];
    if (find(&live, header))
        close(live.fd);
}

void native_live_free(native_live_t *live)
{
    for (size_t i = 0; i < live->chunks.count; i++)
        free(live->chunks.items[i].words);
    for (size_t i = 0; i < live->pieces.count; i++)
        free(live->pieces.items[i].words);
    pp_array_free(&live->chunks);
    pp_array_free(&live->pieces);
    pp_array_free(&live->added);
}
