/* Starts the recorder, and numbers the calls. */
#include "mca/backends/opencl/host.h"

#include "base/threads/thread.h"
#include "mca/backends/common/start.h"

/* A driver may call the public functions, and as a layer we see a preloaded call twice. */
static PP_THREAD_LOCAL unsigned depth;
static uint64_t nb_calls;

void host_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, pp_backend_start);
}

bool host_is_recording(void)
{
    return depth == 1 && parsec_prof_is_on();
}

parsec_prof_span_t host_begin(pp_lazy_type_t *type)
{
    depth++;
    int key = host_is_recording() ? pp_lazy_type_key(type) : 0;
    if (key <= 0)
        return (parsec_prof_span_t){0};
    return parsec_prof_begin(NULL, key, PARSEC_PROF_NO_TASKPOOL, pp_add_relaxed(&nb_calls, 1),
                             NULL);
}

void host_end(const parsec_prof_span_t *span)
{
    parsec_prof_end(NULL, *span, NULL);
    depth--;
}
