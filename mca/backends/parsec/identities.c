/* Finds out what PaRSEC's trace calls a task, without knowing the layout of its structs.
 *
 * The callbacks of PaRSEC's module task_profiler are compiled with those layouts, and do nothing
 * but pass a task's identity to our tracing calls. So we call them ourselves, and intercept the
 * event instead of recording it. The one for release_deps gives the id, the taskpool and the number
 * of the class, for every task. The one for exec gives the class's key, if the class is traced. */
#include "mca/backends/common/backend.h"
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/dictionary/parsec_names.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These numbers and this struct are the same from release 3.0 on. */
enum { RELEASE_DEPS_BEGIN = 4, EXEC_BEGIN = 10, EXEC_END = 11, NB_HOOKS = 16 };

typedef struct {
    const void *component;
    void (*init)(void *), (*fini)(void *);
    void (*taskpool_init)(void *), (*taskpool_fini)(void *);
    void (*thread_init)(void *), (*thread_fini)(void *);
    void (*register_properties)(void);
} module_t;

typedef void callback_t(void *worker, const void *task, void *data);

static struct {
    callback_t *callbacks[NB_HOOKS];
    char *(*task_snprintf)(char *text, size_t size, const void *task);
    bool is_known;
    unsigned generation; /* taskpool ids and keys start anew with each parsec_init() */
} parsec;

static _Thread_local bool is_listing_callbacks;

/* PaRSEC gives a task's parameters only with its end, which a task that hangs or crashes never
 * reaches. So its callback for the end records the begin too. */
static void begin_with_parameters(void *worker, const void *task, void *data)
{
    dropin_intercepted = &(dropin_event_t){.records_begin = true};
    parsec.callbacks[EXEC_END](worker, task, data);
    dropin_intercepted = NULL;
}

static callback_t *stand_in_for(callback_t *callback)
{
    return parsec.is_known && callback == parsec.callbacks[EXEC_BEGIN] ? begin_with_parameters
                                                                       : callback;
}

int parsec_pins_unregister_callback(void *worker, int hook, callback_t *callback, void *data)
{
    __typeof__(&parsec_pins_unregister_callback) next =
        pp_wrapped_function("parsec_pins_unregister_callback", "libparsec");
    return next ? next(worker, hook, stand_in_for(callback), data) : -1;
}

int parsec_pins_register_callback(void *worker, int hook, callback_t *callback, void *data)
{
    if (!is_listing_callbacks) {
        __typeof__(&parsec_pins_register_callback) next =
            pp_wrapped_function("parsec_pins_register_callback", "libparsec");
        return next ? next(worker, hook, stand_in_for(callback), data) : -1;
    }
    if (hook >= 0 && hook < NB_HOOKS)
        parsec.callbacks[hook] = callback;
    free(data); /* the module has allocated it for the worker's list */
    return 0;
}

static bool has_known_layout(const module_t *module)
{
    Dl_info library;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1(module, &library, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_size == sizeof *module && !module->taskpool_init && !module->taskpool_fini &&
           module->thread_init;
}

bool dropin_identities_start(void)
{
    memset(parsec.callbacks, 0, sizeof parsec.callbacks);
    parsec.is_known = false;
    parsec.generation++;
    parsec.task_snprintf = pp_wrapped_function("parsec_task_snprintf", "libparsec");
    const module_t *module = pp_wrapped_function("parsec_pins_task_profiler_module", "libparsec");
    if (!module || !has_known_layout(module))
        return false;
    /* If the module's calls do not come to us, they write into this and not into a real worker. */
    void *worker = calloc(1, 1 << 16);
    is_listing_callbacks = true;
    if (worker)
        module->thread_init(worker);
    is_listing_callbacks = false;
    free(worker);
    parsec.is_known = parsec.callbacks[RELEASE_DEPS_BEGIN] && parsec.callbacks[EXEC_BEGIN] &&
                      parsec.callbacks[EXEC_END];
    return parsec.is_known;
}

static dropin_event_t intercept_event(int hook, void *worker, const void *task)
{
    dropin_event_t event = {0};
    dropin_intercepted = &event;
    parsec.callbacks[hook](worker, task, NULL);
    dropin_intercepted = NULL;
    return event;
}

/* A class that PaRSEC does not trace still passes dependencies on, so it needs a type. DTD cannot
 * print a task of another rank, so there the class goes by its number. */
static int define_untraced_class(const void *task, uint32_t number, bool is_dtd)
{
    char class[128] = "", name[sizeof class + sizeof PP_PARSEC_UNTRACED];
    if (is_dtd || !parsec.task_snprintf)
        snprintf(class, sizeof class, "class %u", number);
    else
        parsec.task_snprintf(class, sizeof class, task);
    snprintf(name, sizeof name, "%.*s" PP_PARSEC_UNTRACED, (int)strcspn(class, "("), class);
    parsec_prof_type_spec_t spec = {
        .size = sizeof spec, .name = name, .flags = PARSEC_PROF_TYPE_PARSEC};
    return parsec_prof_type_define(&spec);
}

/* `named` is the task's event for release_deps. Returns 0 if the two callbacks disagree. */
static int find_type(void *worker, const void *task, const dropin_event_t *named, bool is_dtd)
{
    dropin_event_t event = intercept_event(EXEC_BEGIN, worker, task);
    if (event.was_intercepted && (event.id != named->id || event.taskpool != named->taskpool))
        return 0;
    int type = event.was_intercepted ? dropin_type_of(event.key) : 0;
    return type ? type : define_untraced_class(task, named->first_word, is_dtd);
}

/* Each thread remembers the types of the classes that it has seen lately. */
typedef struct {
    uint32_t taskpool, number;
    unsigned generation;
    int type;
} known_class_t;

enum { NB_KNOWN_CLASSES = 64 };

bool dropin_identify(void *worker, const void *task, bool is_dtd, dropin_identity_t *identity)
{
    static _Thread_local known_class_t known_classes[NB_KNOWN_CLASSES];
    dropin_event_t event = intercept_event(RELEASE_DEPS_BEGIN, worker, task);
    if (!event.has_payload)
        return false;
    known_class_t *class =
        &known_classes[(event.taskpool * 16 + event.first_word) % NB_KNOWN_CLASSES];
    if (class->taskpool != event.taskpool || class->number != event.first_word ||
        class->generation != parsec.generation)
        *class = (known_class_t){event.taskpool, event.first_word, parsec.generation,
                                 find_type(worker, task, &event, is_dtd)};
    identity->stream = event.stream;
    identity->span =
        (parsec_prof_span_t){.type = class->type, .taskpool = event.taskpool, .id = event.id};
    return class->type > 0;
}
