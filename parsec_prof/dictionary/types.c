/* Defines event types. */
#include "base/containers/hash.h"
#include "base/threads/thread.h"
#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/dictionary/fields.h"
#include "parsec_prof/filter/filter.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/message.h"

#include <stdlib.h>

enum { MAX_FIELD_STRING = 65535, COLOR_DIGITS = 6 };

uint32_t pp_type_states[PARSEC_PROF_MAX_TYPES + 1];
static const char *names[PARSEC_PROF_MAX_TYPES + 1]; /* each is set before its state */
static pp_index_t types;

const char *pp_type_name(int type)
{
    return pp_type_state(type) ? names[type] : "";
}

static void publish(int type, uint32_t state)
{
    state &= ~PP_TYPE_SPECIAL;
    if (state & (PP_TYPE_DECISION | PP_TYPE_SCOPED | PP_TYPE_THROTTLED))
        state |= PP_TYPE_SPECIAL;
    pp_store_release(&pp_type_states[type], state); /* see pp_type_state() */
}

void pp_type_change(int type, uint32_t cleared, uint32_t set)
{
    if (pp_type_states[type])
        publish(type, (pp_type_states[type] & ~cleared) | set);
}

void pp_types_visit(void (*visit)(const pp_meta_t *type))
{
    for (const pp_note_t *note = types.notes.first; note; note = note->next) {
        pp_meta_t type = pp_note_meta(note);
        visit(&type);
    }
}

int pp_types_replay(void)
{
    return pp_notes_replay(&types.notes, NULL);
}

/* By the name, so that all ranks and runs agree. */
static const char *pick_color(const char *name)
{
    static const char *const colors[] = {
        "#3B7DD8", "#E8833A", "#3FA45B", "#D64550", "#8E6BC9", "#2AA8B0", "#D9A520", "#D670B0",
        "#7A9A2E", "#A0694B", "#5568C4", "#C95F2D", "#2F8F7F", "#B04A86", "#6FA8DC", "#8C8C5A"};
    return colors[pp_hash_text(name) % (sizeof colors / sizeof *colors)];
}

static bool is_color(const char *text)
{
    size_t length = strlen(text);
    return length >= COLOR_DIGITS &&
           strspn(text + length - COLOR_DIGITS, "0123456789abcdefABCDEF") == COLOR_DIGITS;
}

static bool is_counter_set(const pp_layout_t *layout)
{
    for (uint32_t i = 0; i < layout->count; i++)
        if (layout->fields[i].kind != PP_FIELD_INT || layout->fields[i].size != 8)
            return false;
    return layout->count > 0 && layout->size == 8 * layout->count;
}

/* Returns the payload's size, or an error. */
static int check_fields(const parsec_prof_type_spec_t *spec)
{
    PP_DEFER_SIGNALS;
    pp_layout_t *layout = malloc(sizeof *layout); /* too large for a fiber's stack */
    if (!layout)
        return pp_fail(ENOMEM, "no memory to define the type '%.200s'", spec->name);
    int result;
    if (!pp_fields_parse(spec->fields, spec->payload_size, false, layout))
        result = pp_fail(EINVAL, "type '%.200s': %s", spec->name, layout->error);
    else if (spec->role == PARSEC_PROF_ROLE_COUNTERS && !is_counter_set(layout))
        result = pp_fail(EINVAL, "type '%.200s': a set of counters has int64_t fields and no other",
                         spec->name);
    else
        result = (int)layout->size;
    free(layout);
    return result;
}

/* Returns the payload's size, or an error. */
static int check(const parsec_prof_type_spec_t *spec)
{
    int status;
    if ((status = pp_check_text("a type's name", spec->name, PARSEC_PROF_MAX_NAME)) < 0 ||
        (status = pp_check_text("a field string", spec->fields, MAX_FIELD_STRING)) < 0 ||
        (spec->color &&
         (status = pp_check_text("a colour", spec->color, PARSEC_PROF_MAX_NAME)) < 0))
        return status;
    if (spec->payload_size > PARSEC_PROF_MAX_PAYLOAD)
        return pp_fail(E2BIG, "type '%.200s': its payload of %zu bytes is over the limit of %d",
                       spec->name, spec->payload_size, PARSEC_PROF_MAX_PAYLOAD);
    if ((unsigned)spec->role > PARSEC_PROF_ROLE_COUNTERS || spec->flags & PP_TYPE_FLAG_REGION ||
        spec->flags > (PARSEC_PROF_KIND_MEMBERSHIP | 0xFF))
        return pp_fail(EINVAL, "type '%.200s': unknown role or flags", spec->name);
    if (spec->flags & PARSEC_PROF_TYPE_PARSEC)
        return (int)spec->payload_size;
    if (!spec->name[0])
        return pp_fail(EINVAL, "a type's name is empty");
    if (spec->color && !is_color(spec->color))
        return pp_fail(EINVAL, "type '%.200s': the colour '%.60s' does not end in six hex digits",
                       spec->name, spec->color);
    return check_fields(spec);
}

static bool is_same(const pp_meta_t *a, const pp_meta_t *b)
{
    return a->numbers[PP_TYPE_ROLE] == b->numbers[PP_TYPE_ROLE] &&
           a->numbers[PP_TYPE_PAYLOAD] == b->numbers[PP_TYPE_PAYLOAD] &&
           strcmp(a->texts[PP_TYPE_FIELDS], b->texts[PP_TYPE_FIELDS]) == 0;
}

static int refuse_conflict(const pp_meta_t *old, const pp_meta_t *new)
{
    return pp_fail(EEXIST,
                   "type '%.200s' is already defined with the fields '%.500s' (%d bytes, role %d), "
                   "and cannot also have '%.500s' (%d bytes, role %d): use another name",
                   old->texts[PP_NAME], old->texts[PP_TYPE_FIELDS],
                   (int)old->numbers[PP_TYPE_PAYLOAD], (int)old->numbers[PP_TYPE_ROLE],
                   new->texts[PP_TYPE_FIELDS], (int)new->numbers[PP_TYPE_PAYLOAD],
                   (int)new->numbers[PP_TYPE_ROLE]);
}

static int find_or_add(pp_meta_t *type)
{
    const char *name = type->texts[PP_NAME];
    int64_t flags = type->numbers[PP_TYPE_FLAGS];
    pp_meta_t known;
    for (size_t probes = 0; pp_index_find(&types, name, &probes, &known);) {
        if (known.numbers[PP_TYPE_FLAGS] != flags)
            continue;
        if (is_same(&known, type))
            return (int)known.numbers[PP_SUBJECT];
        if (!(flags & PARSEC_PROF_TYPE_PARSEC))
            return refuse_conflict(&known, type);
    }
    if (types.count == PARSEC_PROF_MAX_TYPES)
        return pp_fail(E2BIG, "type '%.200s': there are already %d types, which is the limit", name,
                       PARSEC_PROF_MAX_TYPES);
    int key = pp_index_add(&types, type);
    if (key < 0)
        return pp_fail(ENOMEM, "no memory to define the type '%.200s'", name);
    bool is_counters = type->numbers[PP_TYPE_ROLE] == PARSEC_PROF_ROLE_COUNTERS;
    names[key] = pp_note_meta(types.notes.last).texts[PP_NAME];
    publish(key, type->numbers[PP_TYPE_PAYLOAD] | PP_TYPE_IS_DEFINED | pp_filter_decide(type) |
                     (is_counters ? PP_TYPE_IS_COUNTERS : 0) |
                     (flags & PARSEC_PROF_TYPE_PARSEC ? PP_TYPE_HAS_NO_TOKENS : 0));
    return key;
}

static int define(pp_meta_t *type)
{
    pp_lock(PP_LOCK_DEFINITIONS);
    int key = find_or_add(type);
    pp_unlock(PP_LOCK_DEFINITIONS);
    return key;
}

int pp_type_define_region(const char *name, const char *mangled, const char *file)
{
    mangled = mangled ? mangled : "";
    file = file ? file : "";
    int status;
    if ((status = pp_check_text("a region's name", name, PARSEC_PROF_MAX_NAME)) < 0 ||
        (status = pp_check_text("a region's symbol", mangled, MAX_FIELD_STRING)) < 0 ||
        (status = pp_check_text("a region's file", file, MAX_FIELD_STRING)) < 0)
        return status;
    if (!name[0])
        return pp_fail(EINVAL, "a region's name is empty");
    return define(&(pp_meta_t){PP_META_TYPE,
                               {0, PARSEC_PROF_ROLE_REGION, 0, PP_TYPE_FLAG_REGION},
                               {name, pick_color(name), "", mangled, file}});
}

int parsec_prof_type_define(const parsec_prof_type_spec_t *given)
{
    PP_KEEP_ERRNO;
    if (!given || given->size < sizeof *given)
        return pp_fail(EINVAL, "a type's specification must start with its own size");
    parsec_prof_type_spec_t spec = *given;
    spec.fields = spec.fields ? spec.fields : "";
    int size = check(&spec);
    if (size < 0)
        return size;
    pp_meta_t type = {PP_META_TYPE,
                      {0, spec.role, size, spec.flags},
                      {spec.name, spec.color ? spec.color : pick_color(spec.name), spec.fields}};
    return define(&type);
}

int parsec_prof_type(const char *name, parsec_prof_role_t role, const char *fields)
{
    parsec_prof_type_spec_t spec = {
        .size = sizeof spec, .name = name, .fields = fields, .role = role};
    return parsec_prof_type_define(&spec);
}
