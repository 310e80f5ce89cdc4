/* Decides whether an event of a filtered or throttled type is recorded, skipped or counted. */
#include "parsec_prof/stream/emit.h"

#include "parsec_prof/filter/scope.h"
#include "parsec_prof/host/message.h"

#include <sys/mman.h>

/* NULL if there is no memory. It does not call malloc(), as a signal handler may get here. */
static pp_tally_t *tally_of(parsec_prof_stream_t *stream, int type)
{
    if (stream && stream->tallies)
        return &stream->tallies[type];
    PP_KEEP_ERRNO;
    if (!stream && !(stream = pp_stream_of_thread()))
        return NULL;
    if (!stream->tallies) {
        size_t size = (PARSEC_PROF_MAX_TYPES + 1) * sizeof(pp_tally_t);
        void *tallies = mmap(NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (tallies == MAP_FAILED)
            return NULL;
        madvise(tallies, size, MADV_NOHUGEPAGE);     /* few of its pages are ever touched */
        pp_store_release(&stream->tallies, tallies); /* to pp_streams_throttled() */
    }
    return &stream->tallies[type];
}

int pp_count_first(parsec_prof_stream_t *stream, int type)
{
    pp_tally_t *tally = tally_of(stream, type);
    if (!tally)
        return pp_streams_lose();
    pp_store_relaxed(&tally->throttled, pp_load_relaxed(&tally->throttled) + 1);
    return PARSEC_PROF_SKIPPED;
}

/* A host that keeps no tokens also sends the ends of the begins that were skipped. */
static bool ends_skipped_span(const parsec_prof_stream_t *stream, int type, uint32_t state)
{
    if (!(state & PP_TYPE_HAS_NO_TOKENS) || !stream || !stream->tallies ||
        !stream->tallies[type].skipped_open)
        return false;
    stream->tallies[type].skipped_open--;
    return true;
}

static int skip(parsec_prof_stream_t *stream, int type, uint32_t state, uint16_t kind, bool counts)
{
    if (state & PP_TYPE_HAS_NO_TOKENS && kind == PP_BEGIN) {
        pp_tally_t *tally = tally_of(stream, type);
        if (tally)
            tally->skipped_open++;
    }
    return counts && (kind == PP_BEGIN || kind == PP_MARK) ? pp_count_throttled(stream, type)
                                                           : PARSEC_PROF_SKIPPED;
}

/* Only a span that is recorded is sure to have an end, so only such a span opens a scope. */
__attribute__((noinline)) static int emit_if_due(parsec_prof_stream_t *stream, int type,
                                                 uint32_t taskpool, uint64_t id,
                                                 const void *payload, uint32_t kind)
{
    uint32_t state = pp_type_state(type);
    uint16_t what = (uint16_t)kind;
    if (pp_kind_ends(what)) {
        if (ends_skipped_span(stream, type, state))
            return PARSEC_PROF_SKIPPED;
        pp_scopes_step(state, -1);
        return pp_emit_anyway(stream, type, taskpool, id, payload, kind);
    }
    bool is_kept = !(pp_filter_decision(state) & PP_TYPE_LEFT_OUT);
    if (!is_kept || state & PP_TYPE_THROTTLED)
        return skip(stream, type, state, what, is_kept);
    int status = pp_emit_anyway(stream, type, taskpool, id, payload, kind);
    if (status == 0 && (what == PP_BEGIN || what == PP_RESUME))
        pp_scopes_step(state, 1);
    return status;
}

int pp_emit_chosen(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                   const void *payload, uint32_t kind)
{
    uint32_t state = pp_type_state(type);
    if (pp_type_is_never_kept(state))
        return PARSEC_PROF_SKIPPED;
    stream = stream ? stream : pp_bound_stream;
    if (kind == PP_BEGIN &&
        (state & (PP_TYPE_THROTTLED | PP_TYPE_SCOPED | PP_TYPE_HAS_NO_TOKENS)) == PP_TYPE_THROTTLED)
        return pp_count_throttled(stream, type);
    return emit_if_due(stream, type, taskpool, id, payload, kind);
}
