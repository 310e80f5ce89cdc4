/* Values lie end to end in the store. A value whose hash is taken gets the next free number. */
#include "tools/dbpreader/run/long_values.h"

#include <errno.h>
#include <parsec_prof/reader.h>

enum { MEMORY_BYTES = 8 << 20 };

typedef struct {
    char text[DBP_SHORT_VALUE + 1];
    size_t length;
    int64_t offset;
} head_t;

int dbp_long_values_read(const long_values_t *values, const char *head, char *text)
{
    const head_t *place = (const head_t *)head;
    return pp_store_read(&values->store, text, place->length, place->offset);
}

/* 1 if `head` stands for this text, else 0. */
static int stands_for(const long_values_t *values, const head_t *head, const char *text,
                      size_t length)
{
    if (head->length != length)
        return 0;
    char *whole = malloc(length);
    int status = whole ? dbp_long_values_read(values, head->text, whole) : -ENOMEM;
    if (status == 0)
        status = memcmp(whole, text, length) == 0;
    free(whole);
    return status;
}

int dbp_long_values_add(long_values_t *values, const char *folder, const char *text, size_t length,
                        const char **head)
{
    uint64_t hash = pp_hash(text, length);
    for (head_t **known; (known = pp_map_find(&values->heads, &hash)); hash++) {
        int status = stands_for(values, *known, text, length);
        *head = (*known)->text;
        if (status != 0)
            return status < 0 ? status : 0;
    }
    if (!values->heads.key_size)
        *values =
            (long_values_t){PP_MAP(uint64_t, head_t *), {.folder = folder, .memory = MEMORY_BYTES}};
    head_t *added = calloc(1, sizeof *added);
    head_t **slot = added ? pp_map_put(&values->heads, &hash, NULL) : NULL;
    if (!slot) {
        free(added);
        return -ENOMEM;
    }
    *slot = added;
    *head = memcpy(added->text, text, DBP_SHORT_VALUE);
    added->length = length;
    added->offset = pp_store_size(&values->store);
    return pp_store_add(&values->store, text, length);
}

void dbp_long_values_free(long_values_t *values)
{
    head_t **head;
    for (size_t position = 0; (head = pp_map_next(&values->heads, &position));)
        free(*head);
    pp_map_free(&values->heads);
    pp_store_free(&values->store);
}
