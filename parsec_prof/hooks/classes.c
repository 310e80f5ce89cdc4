/* The table of task classes. It only grows, and takes no lock, so fork() cannot catch one held. */
#include "parsec_prof/hooks/modules.h"

#include "base/threads/thread.h"
#include "parsec_prof/dictionary/fields.h"
#include "parsec_prof/host/message.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    parsec_prof_class_info_t shown;
    uint32_t nb_fields;
    pp_field_t fields[]; /* followed by the name and the field string */
} class_t;

/* Indexed by key. Only the pages that are used take memory. */
static _Atomic(const class_t *) classes[PARSEC_PROF_MAX_TYPES + 1];
static atomic_uint nb_classes;

const parsec_prof_class_info_t *pp_class_find(int key)
{
    if (key <= 0 || key > PARSEC_PROF_MAX_TYPES)
        return NULL;
    /* Acquire: pairs with the exchange that publishes the class. */
    const class_t *class = atomic_load_explicit(&classes[key], memory_order_acquire);
    return class ? &class->shown : NULL;
}

static class_t *new_class(int key, const char *name, const char *parameters)
{
    PP_DEFER_SIGNALS;
    pp_layout_t *layout = malloc(sizeof *layout); /* too large for a fiber's stack */
    if (!layout)
        return NULL;
    uint32_t count = pp_fields_parse(parameters, 0, false, layout) ? layout->count : 0;
    size_t name_size = strlen(name) + 1, parameters_size = strlen(parameters) + 1;
    class_t *class =
        malloc(sizeof *class + count * sizeof(pp_field_t) + name_size + parameters_size);
    if (class) {
        char *texts = (char *)(class->fields + count);
        class->nb_fields = count;
        memcpy(class->fields, layout->fields, count * sizeof(pp_field_t));
        class->shown = (parsec_prof_class_info_t){
            .size = sizeof class->shown,
            .key = key,
            .index = atomic_fetch_add(&nb_classes, 1),
            .name = memcpy(texts, name, name_size),
            .parameters = memcpy(texts + name_size, parameters, parameters_size)};
    }
    free(layout);
    return class;
}

static int add_class(int key, const char *name, const char *parameters)
{
    if (pp_class_find(key))
        return key;
    class_t *class = new_class(key, name, parameters);
    if (!class)
        return pp_fail(ENOMEM, "no memory for the task class \"%s\"", name);
    const class_t *none = NULL;
    if (!atomic_compare_exchange_strong(&classes[key], &none, class))
        free(class); /* another thread has just defined it */
    return key;
}

int parsec_prof_task_class(const char *name, const char *parameters)
{
    PP_KEEP_ERRNO;
    int key = parsec_prof_type(name, PARSEC_PROF_ROLE_TASK, parameters);
    return key < 0 ? key : add_class(key, name, parameters ? parameters : "");
}

int parsec_prof_task_class_adopt(int type, const char *name)
{
    PP_KEEP_ERRNO;
    if (type <= 0 || type > PARSEC_PROF_MAX_TYPES || !name)
        return pp_fail(EINVAL, "a task class needs a name, and the key of a type (got %d)", type);
    return add_class(type, name, "");
}

static int print_value(const pp_field_t *field, const char *value, char *buffer, size_t size)
{
    if (field->kind == PP_FIELD_CHARS)
        return snprintf(buffer, size, "%.*s", (int)field->size, value);
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
    } as;
    if (field->size > sizeof as)
        return snprintf(buffer, size, "?");
    memcpy(&as, value, field->size);
    if (field->kind == PP_FIELD_FLOAT)
        return snprintf(buffer, size, "%g", field->size == 4 ? as.f32 : as.f64);
    int64_t number = field->size == 1   ? (int64_t)as.i8
                     : field->size == 2 ? as.i16
                     : field->size == 4 ? as.i32
                                        : as.i64;
    if (field->kind == PP_FIELD_UINT)
        return snprintf(buffer, size, "%" PRIu64, number & (UINT64_MAX >> (64 - 8 * field->size)));
    return snprintf(buffer, size, "%s%" PRId64, field->kind == PP_FIELD_STRING ? "#" : "", number);
}

void pp_class_describe_parameters(const parsec_prof_task_t *task, char *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer[0] = '\0';
    const class_t *class = task ? (const class_t *)pp_class_find(task->identity.type) : NULL;
    if (!class || !task->parameters)
        return;
    size_t used = 0;
    for (uint32_t i = 0; i < class->nb_fields && used < size; i++) {
        const pp_field_t *field = &class->fields[i];
        const char *value = (const char *)task->parameters + field->offset;
        used += snprintf(buffer + used, size - used, "%s%s=", i ? ", " : "", field->name);
        if (used < size)
            used += print_value(field, value, buffer + used, size - used);
    }
}
