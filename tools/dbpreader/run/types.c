/* The run's table of types: equal definitions from different ranks are one entry. */
#include "parsec_prof/dictionary/fields.h"
#include "parsec_prof/dictionary/parsec_names.h"
#include "tools/dbpreader/run/run.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

static const char *keep_color(dbp_run_t *run, const char *text)
{
    char color[] = "#808080";
    size_t length = strlen(text);
    if (length >= 6 && strspn(text + length - 6, "0123456789ABCDEFabcdef") == 6)
        for (size_t i = 0; i < 6; i++)
            color[1 + i] = (char)toupper((unsigned char)text[length - 6 + i]);
    return pp_names_keep(&run->texts, color);
}

static int copy_fields(dbp_run_t *run, run_type_t *entry, const pp_layout_t *layout)
{
    static const dbp_field_kind_t kinds[] = {
        [PP_FIELD_INT] = DBP_FIELD_INT,       [PP_FIELD_UINT] = DBP_FIELD_UINT,
        [PP_FIELD_FLOAT] = DBP_FIELD_FLOAT,   [PP_FIELD_CHARS] = DBP_FIELD_CHARS,
        [PP_FIELD_STRING] = DBP_FIELD_STRING,
    };
    dbp_field_t *fields = calloc(layout->count + 1, sizeof *fields);
    entry->type.nb_fields = 0;
    if (!(entry->type.fields = fields))
        return -ENOMEM;
    for (uint32_t i = 0; i < layout->count; i++) {
        const pp_field_t *field = &layout->fields[i];
        if (field->offset + field->size > entry->type.payload_size)
            break;
        fields[i] = (dbp_field_t){.name = pp_names_keep(&run->texts, field->name),
                                  .kind = kinds[field->kind],
                                  .offset = field->offset,
                                  .size = field->size};
        if (!fields[i].name)
            return -ENOMEM;
        entry->has_strings |= field->kind == PP_FIELD_STRING;
        entry->type.nb_fields = i + 1;
    }
    return 0;
}

static int lay_out(dbp_run_t *run, const rank_t *rank, run_type_t *entry, bool parsec_rules)
{
    const dbp_type_t *type = &entry->type;
    pp_layout_t *layout = malloc(sizeof *layout);
    if (!layout)
        return -ENOMEM;
    if (!pp_fields_parse(type->field_string, type->payload_size, parsec_rules, layout))
        dbp_say(run->options, DBP_LEVEL_NOTE,
                "%s: type \"%s\" is read without field %u and any after it: %s", rank->input->path,
                type->name, layout->count + 1, layout->error);
    int status = copy_fields(run, entry, layout);
    free(layout);
    return status;
}

static int add_counters(dbp_run_t *run, run_type_t *entry)
{
    if (!(entry->counters = calloc(entry->type.nb_fields + 1, sizeof *entry->counters)))
        return -ENOMEM;
    for (uint32_t i = 0; i < entry->type.nb_fields; i++) {
        const dbp_field_t *field = &entry->type.fields[i];
        bool is_count = field->kind <= DBP_FIELD_UINT && field->size <= sizeof(int64_t);
        int64_t counter = -1;
        if (is_count &&
            (counter = pp_names_add(&run->counters, field->name, strlen(field->name))) < 0)
            return -ENOMEM;
        entry->counters[i] = (int32_t)counter;
    }
    if (run->counters.list.count <= DBP_MAX_COUNTERS)
        return 0;
    return dbp_fail(run->options, -E2BIG, "type \"%s\" takes the run past the limit of %d counters",
                    entry->type.name, DBP_MAX_COUNTERS);
}

static int add_class(dbp_run_t *run, run_type_t *entry, const char *name)
{
    bool is_new;
    name = pp_names_keep(&run->texts, name);
    int32_t *class = name ? pp_map_put(&run->classes, &name, &is_new) : NULL;
    if (!class)
        return -ENOMEM;
    entry->class = *class = is_new ? entry->type.index : *class;
    return 0;
}

static int32_t find_class(const dbp_run_t *run, const char *name)
{
    int64_t text = pp_names_find(&run->texts, name, strlen(name));
    const int32_t *class =
        text < 0 ? NULL : pp_map_find(&run->classes, &run->texts.list.items[text].text);
    return class ? *class : -1;
}

int32_t dbp_types_class(dbp_run_t *run, const char *name)
{
    int32_t class = find_class(run, name);
    if (class >= 0 || (class = find_class(run, dbp_class_name(name))) >= 0)
        return class;
    char untraced[PARSEC_PROF_MAX_NAME + 1];
    source_type_t definition = {.name = dbp_untraced_name(name, untraced), .parsec_rules = true};
    class = dbp_types_add(run, run->ranks.items, &definition);
    if (class >= 0)
        run->types.items[class].type.is_selected = !run->options->types;
    return class;
}

static int add_new(dbp_run_t *run, const rank_t *rank, const dbp_type_t *type, bool parsec_rules)
{
    if (!pp_array_add(&run->types, (run_type_t){.type = *type, .class = type->index}))
        return -ENOMEM;
    run_type_t *entry = &run->types.items[type->index];
    int status = lay_out(run, rank, entry, parsec_rules);
    if (status < 0)
        return status;
    entry->is_parsec = parsec_rules;
    dbp_known_names_apply(entry);
    if (parsec_rules ? entry->reads_counters : type->role == PARSEC_PROF_ROLE_COUNTERS)
        return add_counters(run, entry);
    if (type->role != PARSEC_PROF_ROLE_TASK)
        return 0;
    return add_class(run, entry, parsec_rules ? dbp_class_name(type->name) : type->name);
}

int dbp_types_add(dbp_run_t *run, const rank_t *rank, const source_type_t *definition)
{
    dbp_type_t type = {
        .name = pp_names_keep(&run->texts, definition->name),
        .color = keep_color(run, definition->color ? definition->color : ""),
        .role = definition->role <= PARSEC_PROF_ROLE_COUNTERS ? definition->role
                                                              : PARSEC_PROF_ROLE_NONE,
        .field_string = pp_names_keep(&run->texts, definition->fields ? definition->fields : ""),
        .payload_size = definition->payload_size,
        .traits = definition->traits};
    if (!type.name || !type.color || !type.field_string)
        return -ENOMEM;
    if (definition->parsec_rules &&
        (type.role == PARSEC_PROF_ROLE_NONE || type.role == PARSEC_PROF_ROLE_REGION))
        type.role = pp_parsec_type_role(type.name, type.field_string);
    /* The colour is left out: PaRSEC's ranks may each pick their own. */
    uintptr_t key[] = {(uintptr_t)type.name, (uintptr_t)type.field_string,
                       type.payload_size,    type.role,
                       type.traits,          definition->parsec_rules};
    int64_t index = pp_names_add(&run->definitions, key, sizeof key);
    if (index < (int64_t)run->types.count)
        return index < 0 ? -ENOMEM : (int)index;
    type.index = (int32_t)index;
    int status = add_new(run, rank, &type, definition->parsec_rules);
    return status < 0 ? status : type.index;
}

static bool select_matching(dbp_run_t *run, const char *pattern)
{
    bool found = false;
    for (size_t i = 0; i < run->types.count; i++) {
        dbp_type_t *type = &run->types.items[i].type;
        bool matches = strcmp(pattern, type->name) == 0 || fnmatch(pattern, type->name, 0) == 0;
        type->is_selected |= matches;
        found |= matches;
    }
    return found;
}

void dbp_types_select(dbp_run_t *run)
{
    const char *list = run->options->types ? run->options->types : "*";
    /* A name may itself have commas. */
    if (select_matching(run, list) || !run->options->types)
        return;
    while (*(list += strspn(list, ", "))) {
        char pattern[PARSEC_PROF_MAX_NAME + 1];
        size_t length = strcspn(list, ","), trimmed = length;
        while (list[trimmed - 1] == ' ')
            trimmed--;
        snprintf(pattern, sizeof pattern, "%.*s", (int)trimmed, list);
        if (!select_matching(run, pattern))
            dbp_say(run->options, DBP_LEVEL_NOTE,
                    "no type matches \"%s\"; `dbpreader info` lists them", pattern);
        list += length;
    }
}

void dbp_types_free(dbp_run_t *run)
{
    for (size_t i = 0; i < run->types.count; i++) {
        free((void *)run->types.items[i].type.fields);
        free(run->types.items[i].counters);
    }
    pp_array_free(&run->types);
    pp_names_free(&run->definitions);
    pp_names_free(&run->counters);
    pp_map_free(&run->classes);
}
