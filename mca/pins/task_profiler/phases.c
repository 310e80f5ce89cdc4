/* task_profiler: the spans of runtime phases, and the marks of taskpools. Their types are defined
 * on first use, so that a trace has none that its host does not need. */
#include "mca/pins/task_profiler/task_profiler.h"
#include "parsec_prof/util/message.h"

#include <stdlib.h>
#include <string.h>

/* A host that forgets its ends must not use up the memory. */
enum { MAX_DEPTH = 65536 };

struct pp_open_phase {
    parsec_prof_span_t span;
    unsigned phase;
};

typedef struct {
    const char *name;
    parsec_prof_role_t role;
    const char *fields;
    atomic_int key; /* 0 until it is defined, and negative if that failed */
} lazy_type_t;

/* PaRSEC's names, which its users' scripts look for. */
#define PHASE(phase, text)                                                                         \
    [PARSEC_PROF_PHASE_##                                                                          \
        phase] = {.name = "PARSEC RUNTIME::" text, .role = PARSEC_PROF_ROLE_RUNTIME}

static lazy_type_t phase_types[PP_NB_PHASES] = {
    PHASE(SELECT, "SELECT_TASK"),          PHASE(PREPARE_INPUT, "PREPARE_INPUT"),
    PHASE(COMPLETE_EXEC, "COMPLETE_EXEC"), PHASE(RELEASE_DEPS, "RELEASE_DEPS"),
    PHASE(SCHEDULE, "SCHEDULE_TASKS"),     PHASE(ACTIVATE_CB, "ACTIVATE_CB"),
    PHASE(DATA_FLUSH, "DATA_FLUSH")};

static lazy_type_t taskpool_begin = {.name = "TASKPOOL_BEGIN", .fields = "name{string}"};
static lazy_type_t taskpool_end = {.name = "TASKPOOL_END"};

__attribute__((cold)) static int define(lazy_type_t *type)
{
    int key = parsec_prof_type(type->name, type->role, type->fields);
    if (atomic_exchange(&type->key, key) == 0 && key < 0)
        parsec_prof_warn("task_profiler does not record %s: %s", type->name,
                         parsec_prof_last_error());
    return key;
}

static int key_of(lazy_type_t *type)
{
    /* Acquire: whoever has the key must also see the recorder's definition. */
    int key = atomic_load_explicit(&type->key, memory_order_acquire);
    return key ? key : define(type);
}

__attribute__((cold)) static bool grow(pp_phase_stack_t *stack)
{
    PP_KEEP_ERRNO;
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    uint32_t capacity = stack->capacity ? 2 * stack->capacity : 16;
    void *grown =
        capacity > MAX_DEPTH ? NULL : realloc(stack->open, capacity * sizeof *stack->open);
    if (grown) {
        stack->open = grown;
        stack->capacity = capacity;
    } else if (!atomic_flag_test_and_set(&warned)) {
        parsec_prof_warn("task_profiler: %u phases are open on one thread, and there is no room "
                         "to record deeper ones; is a parsec_prof_phase_end() missing?",
                         stack->depth);
    }
    return grown != NULL;
}

void pp_profile_phase_begin(pp_phase_stack_t *stack, unsigned phase, const parsec_prof_task_t *task)
{
    if (stack->nb_skipped || (stack->depth == stack->capacity && !grow(stack))) {
        stack->nb_skipped++;
        return;
    }
    struct pp_open_phase *open = &stack->open[stack->depth++];
    open->phase = phase;
    open->span = parsec_prof_begin(NULL, key_of(&phase_types[phase]),
                                   task ? task->identity.taskpool : PARSEC_PROF_NO_TASKPOOL,
                                   task ? task->identity.id : 0, NULL);
}

void pp_profile_phase_end(pp_phase_stack_t *stack, unsigned phase)
{
    if (stack->nb_skipped) {
        stack->nb_skipped--;
        return;
    }
    uint32_t at = stack->depth;
    while (at > 0 && stack->open[at - 1].phase != phase)
        at--;
    if (at == 0)
        return; /* it began before task_profiler did */
    parsec_prof_end(NULL, stack->open[at - 1].span, NULL);
    if (at < stack->depth)
        memmove(&stack->open[at - 1], &stack->open[at], (stack->depth - at) * sizeof *stack->open);
    stack->depth--;
}

void pp_profile_taskpool(unsigned hook, uint32_t taskpool, const char *name)
{
    if (hook == PARSEC_PROF_HOOK_TASKPOOL_END) {
        parsec_prof_mark(NULL, key_of(&taskpool_end), taskpool, 0, NULL);
        return;
    }
    parsec_prof_string_t text = name ? parsec_prof_string(name) : 0;
    parsec_prof_mark(NULL, key_of(&taskpool_begin), taskpool, 0, text >= 0 ? &text : NULL);
}
