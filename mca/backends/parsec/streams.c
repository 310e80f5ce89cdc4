/* PaRSEC's streams, each a handle on one of the recorder's. */
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/dictionary/parsec_names.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static parsec_profiling_stream_t *newest;

static parsec_profiling_stream_t *open_stream(const char *name)
{
    if (dropin.phase < DROPIN_OPEN) {
        dropin_fail(EPERM, "a stream needs an open trace: call parsec_profiling_dbp_start first");
        return NULL;
    }
    parsec_profiling_stream_t *stream = calloc(1, sizeof *stream);
    if (!stream) {
        dropin_fail(ENOMEM, "there is no memory for a stream");
        return NULL;
    }
    parsec_prof_stream_role_t role = pp_parsec_stream_role(name);
    stream->native = parsec_prof_stream_open(name, role, 0);
    if (!stream->native) {
        dropin_fail_as_recorder(ENOMEM);
        free(stream);
        return NULL;
    }
    stream->is_device = role == PARSEC_PROF_STREAM_DEVICE;
    stream->older = newest;
    newest = stream;
    return stream;
}

parsec_profiling_stream_t *parsec_profiling_stream_init(size_t hint, const char *format, ...)
{
    (void)hint;
    char name[PARSEC_PROF_MAX_NAME + 1] = "";
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);

    dropin_lock();
    parsec_profiling_stream_t *stream = open_stream(name);
    dropin_unlock();
    return stream;
}

void dropin_end_streams(void)
{
    for (parsec_profiling_stream_t *s = newest; s && s->native; s = s->older)
        parsec_prof_stream_close(atomic_exchange(&s->native, NULL));
}
