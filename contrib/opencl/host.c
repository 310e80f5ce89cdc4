/* Starts the recorder, and numbers the calls. */
#include "contrib/opencl/host.h"

#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/thread.h"

#include <parsec_prof/pins.h>

/* A driver may call the public functions, and as a layer we see a preloaded call twice. */
static PP_THREAD_LOCAL unsigned depth;
static uint64_t nb_calls;

/* exit() completes the trace. */
static void start(void)
{
    parsec_prof_pins_init(0);
}

void host_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

int lazy_type_key(lazy_type_t *type)
{
    int key = pp_acquire(&type->key);
    if (!key) {
        key = parsec_prof_type(type->name, type->role, type->fields);
        if (key < 0)
            parsec_prof_warn("opencl: %s is not recorded: %s", type->name,
                             parsec_prof_last_error());
        pp_release(&type->key, key); /* with the definition */
    }
    return key;
}

bool host_is_recording(void)
{
    return depth == 1 && parsec_prof_is_on();
}

parsec_prof_span_t host_begin(lazy_type_t *type)
{
    depth++;
    int key = host_is_recording() ? lazy_type_key(type) : 0;
    if (key <= 0)
        return (parsec_prof_span_t){0};
    return parsec_prof_begin(NULL, key, PARSEC_PROF_NO_TASKPOOL, pp_add(&nb_calls, 1), NULL);
}

void host_end(const parsec_prof_span_t *span)
{
    parsec_prof_end(NULL, *span, NULL);
    depth--;
}
