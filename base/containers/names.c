/* Maps a text's hash to its number. Texts with equal hashes take the next unused hash. */
#include "base/containers/names.h"

static int64_t search(const pp_names_t *names, const void *text, size_t length, uint64_t *hash)
{
    for (*hash = pp_hash(text, length);; ++*hash) {
        const int64_t *number = pp_map_find(&names->numbers, hash);
        if (!number)
            return -1;
        const pp_name_t *name = &names->list.items[*number];
        if (name->length == length && memcmp(name->text, text, length) == 0)
            return *number;
    }
}

int64_t pp_names_find(const pp_names_t *names, const void *text, size_t length)
{
    uint64_t hash;
    return search(names, text, length, &hash);
}

int64_t pp_names_add(pp_names_t *names, const void *text, size_t length)
{
    uint64_t hash;
    int64_t known = search(names, text, length, &hash);
    if (known >= 0)
        return known;
    if (!names->numbers.key_size)
        names->numbers = PP_MAP(uint64_t, int64_t);
    if (!pp_array_reserve(&names->list, names->list.count + 1))
        return -1;
    char *copy = malloc(length + 1);
    int64_t *number = copy ? pp_map_put(&names->numbers, &hash, NULL) : NULL;
    if (!number) {
        free(copy);
        return -1;
    }
    memcpy(copy, text, length);
    copy[length] = '\0';
    *number = (int64_t)names->list.count++;
    names->list.items[*number] = (pp_name_t){copy, length};
    return *number;
}

const char *pp_names_keep(pp_names_t *names, const char *text)
{
    int64_t number = pp_names_add(names, text, strlen(text));
    return number < 0 ? NULL : names->list.items[number].text;
}

void pp_names_free(pp_names_t *names)
{
    for (size_t i = 0; i < names->list.count; i++)
        free(names->list.items[i].text);
    pp_array_free(&names->list);
    pp_map_free(&names->numbers);
}
