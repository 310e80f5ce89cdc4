/* Starts the backend for libgomp, and for each thread that uses it. */
#include "mca/backends/gomp/gomp.h"

#include "base/symbols/objects.h"
#include "mca/backends/openmp/constructs.h"
#include "parsec_prof/host/message.h"

#include <strings.h>

extern void GOMP_ordered_end(void) __attribute__((weak, visibility("default")));

abi_t gomp_abi = {.prefix = "GOMP_",
                  .marker = "GOMP_ordered_end",
                  .linked_marker = (const void *)GOMP_ordered_end,
                  .library = "libgomp.so.1"};

static struct {
    pthread_key_t key;
    bool has_key;
} exits;

static void end_thread(void *unused)
{
    (void)unused;
    thread_end();
}

static void make_key(void)
{
    exits.has_key = pthread_key_create(&exits.key, end_thread) == 0;
}

/* Destructors run in the order of their keys, and ours must precede that of the thread's stream. */
__attribute__((constructor)) static void make_key_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
}

static void begin_thread(bool is_worker)
{
    PP_KEEP_ERRNO;
    make_key_once();
    thread_begin(is_worker);
    if (this_thread && (!exits.has_key || pthread_setspecific(exits.key, this_thread) != 0))
        threads_give_up("there was no thread-specific key left");
}

void gomp_begin_worker(void)
{
    begin_thread(true);
}

static void start_once(void)
{
    gomp_prepare_events();
    gomp_watch_imports();
}

static bool start_runtime(const runtime_t *runtime)
{
    PP_KEEP_ERRNO;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *tool = getenv("OMP_TOOL");
    object_t object;
    if (runtime->is_llvm || (tool && strcasecmp(tool, "disabled") == 0) ||
        !object_find(runtime->marker, &object) || !backend_start(object.path))
        return false;
    pthread_once(&once, start_once);
    return true;
}

bool gomp_start(runtime_t *runtime)
{
    if (pp_load_relaxed(&threads_are_stopped) ||
        (this_thread && pp_load_relaxed(&this_thread->is_busy)))
        return false;
    /* Acquire and release carry the backend's settings to the other threads. */
    if (pp_load_acquire(&runtime->state) == RUNTIME_UNSEEN)
        pp_store_release(&runtime->state,
                         start_runtime(runtime) ? RUNTIME_RECORDED : RUNTIME_NOT_RECORDED);
    if (pp_load_acquire(&runtime->state) != RUNTIME_RECORDED)
        return false;
    if (!this_thread) {
        /* A team may have been started by an entry point that we do not know. */
        bool is_worker = GOMP_QUERY(runtime, omp_get_thread_num) > 0;
        begin_thread(is_worker);
        if (!is_worker)
            region_begin_serial();
    }
    return this_thread;
}
