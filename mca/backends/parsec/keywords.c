/* PaRSEC's dictionary: names, and the keys that stand for the recorder's types. */
#include "base/containers/names.h"
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/dictionary/parsec_names.h"

#include <errno.h>
#include <string.h>

static pp_names_t names; /* numbered as `dropin.keywords` is */

/* Returns the index of a new keyword. */
static int define(const char *name, const char *attributes, size_t size, const char *fields)
{
    unsigned index = dropin.nb_keywords;
    if (index == PARSEC_PROF_MAX_TYPES)
        return dropin_fail(ENOSPC, "the dictionary is full: define fewer keywords");
    /* To the recorder, a size of 0 would mean the size of the fields. */
    fields = size && fields ? fields : "";
    parsec_prof_role_t role = pp_parsec_type_role(name, fields);
    bool is_filtered = role == PARSEC_PROF_ROLE_TASK || role == PARSEC_PROF_ROLE_REGION;
    parsec_prof_type_spec_t spec = {.size = sizeof spec,
                                    .name = name,
                                    .color = attributes,
                                    .fields = fields,
                                    .payload_size = size,
                                    .role = is_filtered ? role : PARSEC_PROF_ROLE_NONE,
                                    .flags = PARSEC_PROF_TYPE_PARSEC};
    int type = parsec_prof_type_define(&spec);
    if (type < 0) {
        /* PaRSEC ignores our result, and would lose the type's events without a word. */
        parsec_prof_warn("%s", parsec_prof_last_error());
        return dropin_fail_as_recorder(-type);
    }
    if (!pp_names_keep(&names, name))
        return dropin_fail(ENOMEM, "there is no memory for a keyword");

    dropin_keyword_t *keyword = &dropin.keywords[index];
    keyword->type = type;
    keyword->room = keyword->size = (uint32_t)size;
    keyword->is_task =
        role == PARSEC_PROF_ROLE_TASK && parsec_prof_task_class_adopt(type, name) >= 0;
    dropin.nb_keywords = index + 1;
    return (int)index;
}

static int find_or_define(const char *name, const char *attributes, size_t size, const char *fields)
{
    int64_t index = pp_names_find(&names, name, strlen(name));
    if (index < 0)
        return define(name, attributes, size, fields);
    dropin_keyword_t *keyword = &dropin.keywords[index];
    if (size > keyword->room)
        keyword->room = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
    return (int)index;
}

static int add_keyword(const char *name, const char *attributes, size_t size, const char *fields,
                       int *begin_key, int *end_key)
{
    if (dropin.phase == DROPIN_IDLE)
        return 0;
    if (!name || !begin_key || !end_key)
        return dropin_fail(EINVAL, "a keyword needs a name, and a place for each of its keys");
    int index = find_or_define(name, attributes, size, fields);
    if (index < 0)
        return index;
    *begin_key = 2 * index + 2;
    *end_key = 2 * index + 3;
    return 0;
}

int parsec_profiling_add_dictionary_keyword(const char *name, const char *attributes,
                                            size_t payload_size, const char *fields, int *begin_key,
                                            int *end_key)
{
    dropin_lock();
    int status = add_keyword(name, attributes, payload_size, fields, begin_key, end_key);
    dropin_unlock();
    return status;
}

void dropin_forget_keywords(void)
{
    dropin.nb_keywords = 0;
    pp_names_free(&names);
}

int parsec_profiling_dictionary_flush(void)
{
    dropin_lock();
    dropin_forget_keywords();
    dropin_unlock();
    return 0;
}
