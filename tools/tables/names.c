/* Escapes text, and applies the renaming rule. */
#include "tools/tables/names.h"

#include "base/containers/names.h"
#include "base/text/safe_text.h"
#include "tools/tables/fail.h"

static size_t character_length(const char *text, size_t length)
{
    uint32_t code;
    return (unsigned char)*text < 0x80 ? *text != 0 : pp_utf8_decode(text, length, &code);
}

size_t text_put(void *out, size_t size, const char *text, size_t length)
{
    size_t needed = 0;
    if (size)
        memset(out, 0, size);
    for (size_t at = 0; at < length;) {
        char escape[TEXT_EXPANSION + 1];
        size_t taken = character_length(text + at, length - at);
        size_t given = taken ? taken : TEXT_EXPANSION;
        if (!taken)
            snprintf(escape, sizeof escape, "\\x%02X", (unsigned char)text[at]);
        if (needed + given <= size)
            memcpy((char *)out + needed, taken ? text + at : escape, given);
        needed += given;
        at += taken ? taken : 1;
    }
    return needed;
}

char *text_of_pair(const dbp_run_t *run, const dbp_information_t *pair)
{
    char *text = allocate(pair->whole_length + 1, 1);
    if (dbp_run_whole_value(run, pair, text, pair->whole_length + 1) < 0)
        fail("the information \"%s\" cannot be read", pair->key);
    return text;
}

/* HDF5 keeps "." for the current group, PyTables keeps the prefixes for itself, and pandas takes a
 * group with a member called "table" for one of its own. */
static bool is_reserved(const char *name)
{
    if (name[0] == '_' && name[1])
        return name[1] == '_' || (strchr("cfgipv", name[1]) && name[2] == '_');
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, "table") == 0;
}

static char *escaped(const char *name)
{
    size_t length = strlen(name);
    char *result = allocate(3 * length + 2, 1), *out = result;
    for (size_t at = 0; at < length;) {
        size_t taken = character_length(name + at, length - at);
        if (!taken || name[at] == '%' || name[at] == '/' || (at == 0 && is_reserved(name))) {
            out += sprintf(out, "%%%02X", (unsigned char)name[at++]);
        } else {
            out = mempcpy(out, name + at, taken);
            at += taken;
        }
    }
    if (!length)
        *out = '%';
    return result;
}

void names_make_usable(char **names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *usable = escaped(names[i]);
        free(names[i]);
        names[i] = usable;
    }
    names_make_distinct(names, count);
}

/* Counts on from *last to a numbered name that no one has. */
static char *numbered(pp_names_t *taken, const char *name, size_t *last)
{
    for (;;) {
        char *result = format_text("%s_%zu", name, ++*last);
        if (pp_names_find(taken, result, strlen(result)) < 0) {
            need_memory(pp_names_keep(taken, result));
            return result;
        }
        free(result);
    }
}

void names_make_distinct(char **names, size_t count)
{
    pp_names_t taken = {0};
    for (size_t i = 0; i < count; i++)
        need_memory(pp_names_keep(&taken, names[i]));
    size_t *uses = allocate(count, sizeof *uses);
    for (size_t i = 0; i < count; i++) {
        size_t *last = &uses[pp_names_find(&taken, names[i], strlen(names[i]))];
        if (*last == 0) {
            *last = 1;
            continue;
        }
        char *name = numbered(&taken, names[i], last);
        free(names[i]);
        names[i] = name;
    }
    free(uses);
    pp_names_free(&taken);
}

void names_free(char **names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(names[i]);
    free(names);
}
