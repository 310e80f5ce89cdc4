/* The values of payloads, for people. */
#include "tools/dbpreader/field.h"
#include "tools/parsec-prof/report/sentences.h"

#include <inttypes.h>
#include <string.h>

word_t word_value(const value_t *value)
{
    switch (value->kind) {
    case VALUE_INT:
        return word("%" PRId64, value->integer);
    case VALUE_UINT:
        return word("%" PRIu64, value->natural);
    case VALUE_FLOAT:
        return word("%g", value->real);
    case VALUE_TEXT:
        return word_name(word("%.*s", (int)value->length, value->text).text, 48);
    default:
        return word(value->kind == VALUE_ABSENT ? "(none)" : "(others)");
    }
}

void prose_add_parameters(prose_t *prose, const analysis_t *analysis, const instance_t *instance)
{
    /* What PaRSEC puts in front of every task's own parameters. Before release 3.0, these names
     * start with "data_collection_". */
    static const char *const bookkeeping[] = {"dc_key", "priority", "dc_dataid", "tcid", "trc"};
    const dbp_type_t *type = analysis->types.items[instance->type].type;
    bool is_parsec = pp_type_field(type, "tcid");
    if (instance->name && !instance->payload)
        prose_add(prose, "%s", NAME(instance->name));
    for (uint32_t i = 0; instance->payload && i < type->nb_fields; i++) {
        const dbp_field_t *field = &type->fields[i];
        bool is_hidden = !strncmp(field->name, "data_collection_", strlen("data_collection_"));
        for (size_t k = 0; is_parsec && k < sizeof bookkeeping / sizeof *bookkeeping; k++)
            is_hidden |= !strcmp(field->name, bookkeeping[k]);
        value_t value = value_of(analysis->run, field, instance->payload);
        if (!is_hidden)
            prose_add(prose, "%s%s=%s", prose->length ? " " : "", NAME(field->name),
                      word_value(&value).text);
    }
}
