/* A joint record that names its other, or needs an id or a context. */
#include "parsec_prof/stream/jointly.h"

int pp_close_long_joint(parsec_prof_stream_t *stream, pp_joint_kind_t kind,
                        const parsec_prof_span_t *own, const parsec_prof_span_t *other,
                        uint64_t now)
{
    bool is_named = pp_is_new_other(stream, other);
    uint64_t *at = pp_words_put(stream->cursor, &stream->last, kind, own->type, own->taskpool,
                                own->id, now, is_named ? PP_OTHER_WORDS : 0);
    if (is_named) {
        at[PP_OTHER_ID] = stream->other_id = other->id;
        at[PP_OTHER_TYPE] = stream->other_type = other->type;
        at += PP_OTHER_WORDS;
    }
    pp_close_record(stream, at);
    return 1;
}
