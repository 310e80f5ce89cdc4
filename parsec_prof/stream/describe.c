/* What a host says of a stream: its information, and the clock whose times it supplies. */
#include "base/threads/clock.h"
#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/stream/stream.h"

/* Keeps a record about a stream, for this trace and later ones. */
static int add_note(parsec_prof_stream_t *stream, pp_meta_t *meta)
{
    if (!stream && !(stream = pp_stream_of_thread()))
        return pp_fail(ENOMEM, "this thread can get no stream");
    pp_lock(PP_LOCK_DEFINITIONS);
    meta->numbers[PP_SUBJECT] = stream->number;
    int status = 0;
    if (!stream->is_open)
        status = pp_fail(EINVAL, "the stream is closed");
    else if (!pp_notes_add(&stream->notes, meta, pp_stream_is_declared(stream)))
        status = pp_fail(ENOMEM, "no memory to add to the stream's information");
    pp_unlock(PP_LOCK_DEFINITIONS);
    return status;
}

int parsec_prof_stream_add_information(parsec_prof_stream_t *stream, const char *key,
                                       const char *value)
{
    PP_KEEP_ERRNO;
    pp_meta_t meta;
    int status = pp_information_meta(key, value, &meta);
    return status < 0 ? status : add_note(stream, &meta);
}

int parsec_prof_stream_id(const parsec_prof_stream_t *stream)
{
    stream = stream ? stream : pp_bound_stream;
    return stream && stream->ring_trace ? (int)stream->number : -1;
}

static int find_supplied(parsec_prof_stream_t **stream)
{
    *stream = *stream ? *stream : pp_bound_stream;
    if (*stream && (*stream)->flags & PARSEC_PROF_STREAM_SUPPLIED_TIME)
        return 0;
    return pp_fail(EINVAL, "the stream was not opened with PARSEC_PROF_STREAM_SUPPLIED_TIME");
}

int parsec_prof_stream_set_time(parsec_prof_stream_t *stream, uint64_t time)
{
    int status = find_supplied(&stream);
    if (status == 0)
        stream->supplied_time = time;
    return status;
}

int parsec_prof_stream_sync_clock(parsec_prof_stream_t *stream, uint64_t stream_time,
                                  uint64_t host_time)
{
    PP_KEEP_ERRNO;
    pp_meta_t meta = {PP_META_SYNC, {0, (int64_t)stream_time, (int64_t)host_time}, {NULL}};
    int status = find_supplied(&stream);
    return status < 0 ? status : add_note(stream, &meta);
}

uint64_t parsec_prof_now(void)
{
    return pp_monotonic();
}
