/* A joint record that names its other, or needs an id or a context. */
#include "parsec_prof/stream/jointly.h"

int pp_close_long_joint(parsec_prof_stream_t *stream, pp_joint_kind_t kind,
                        const parsec_prof_span_t *own, const parsec_prof_span_t *other,
                        uint64_t now)
{
    pp_close_record(stream, pp_put_joint(stream, kind, own, other, now));
    return 1;
}
