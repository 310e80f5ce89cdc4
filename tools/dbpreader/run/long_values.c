/* Values lie end to end, in memory or in the file. Those with equal hashes take the next unused. */
#include "tools/dbpreader/run/long_values.h"

#include "base/files/file.h"

#include <errno.h>
#include <parsec_prof/reader.h>
#include <unistd.h>

enum { MEMORY_BYTES = 8 << 20 };

typedef struct {
    char text[DBP_SHORT_VALUE + 1];
    bool is_spilled;
    size_t length;
    int64_t offset;
} head_t;

int dbp_long_values_read(const long_values_t *values, const char *head, char *text)
{
    const head_t *place = (const head_t *)head;
    if (!place->is_spilled) {
        memcpy(text, values->first.items + place->offset, place->length);
        return 0;
    }
    int64_t count = pp_read_at(values->fd, text, place->length, place->offset);
    return count < 0 ? (int)count : (size_t)count < place->length ? -EIO : 0;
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

static int spill(long_values_t *values, const char *folder, const char *text, head_t *head)
{
    if (!values->spilled && (values->fd = pp_temp_file(folder)) < 0)
        return values->fd;
    head->is_spilled = true;
    head->offset = values->spilled;
    values->spilled += (int64_t)head->length;
    return pp_write_at(values->fd, text, head->length, head->offset);
}

static int store(long_values_t *values, const char *folder, const char *text, head_t *head)
{
    size_t total = values->first.count + head->length;
    if (total > MEMORY_BYTES)
        return spill(values, folder, text, head);
    if (!pp_array_reserve(&values->first, total))
        return -ENOMEM;
    head->offset = (int64_t)values->first.count;
    memcpy(values->first.items + head->offset, text, head->length);
    values->first.count = total;
    return 0;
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
        values->heads = PP_MAP(uint64_t, head_t *);
    head_t *added = calloc(1, sizeof *added);
    head_t **slot = added ? pp_map_put(&values->heads, &hash, NULL) : NULL;
    if (!slot) {
        free(added);
        return -ENOMEM;
    }
    *slot = added;
    *head = memcpy(added->text, text, DBP_SHORT_VALUE);
    added->length = length;
    return store(values, folder, text, added);
}

void dbp_long_values_free(long_values_t *values)
{
    head_t **head;
    for (size_t position = 0; (head = pp_map_next(&values->heads, &position));)
        free(*head);
    pp_map_free(&values->heads);
    pp_array_free(&values->first);
    if (values->spilled)
        close(values->fd);
}
