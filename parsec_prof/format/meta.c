/* A record is its size (4 bytes), kind (2), how many numbers (1) and texts (1) it has, the numbers
 * (8 bytes each), the texts with a zero byte after each, and zeros up to a multiple of 8. */
#include "parsec_prof/format/meta.h"

enum { HEAD_SIZE = 8 };

static size_t count_numbers(const pp_meta_t *meta)
{
    size_t count = PP_META_FIELDS;
    while (count > 0 && meta->numbers[count - 1] == 0)
        count--;
    return count;
}

static size_t count_texts(const pp_meta_t *meta)
{
    size_t count = 0;
    while (count < PP_META_FIELDS && meta->texts[count])
        count++;
    return count;
}

size_t pp_meta_size(const pp_meta_t *meta)
{
    size_t size = HEAD_SIZE + 8 * count_numbers(meta);
    for (size_t i = 0, count = count_texts(meta); i < count; i++)
        size += strlen(meta->texts[i]) + 1;
    return (size + 7) / 8 * 8;
}

void pp_meta_encode(const pp_meta_t *meta, uint8_t *out)
{
    size_t size = pp_meta_size(meta), numbers = count_numbers(meta), texts = count_texts(meta);
    pp_put(out + size - 8, 0, 8);
    out = pp_put(out, size, 4);
    out = pp_put(out, meta->kind, 2);
    out = pp_put(out, numbers, 1);
    out = pp_put(out, texts, 1);
    for (size_t i = 0; i < numbers; i++)
        out = pp_put(out, meta->numbers[i], 8);
    for (size_t i = 0; i < texts; i++)
        out = (uint8_t *)stpcpy((char *)out, meta->texts[i]) + 1;
}

bool pp_meta_decode(pp_input_t *in, pp_meta_t *meta)
{
    size_t size = pp_get(in, 4);
    *meta = (pp_meta_t){.kind = pp_get(in, 2)};
    size_t numbers = pp_get(in, 1), texts = pp_get(in, 1);
    const uint8_t *bytes = size >= HEAD_SIZE ? pp_take(in, size - HEAD_SIZE) : NULL;
    if (!bytes || in->failed)
        return false;

    pp_input_t body = pp_input(bytes, size - HEAD_SIZE);
    for (size_t i = 0; i < numbers; i++) {
        int64_t number = (int64_t)pp_get(&body, 8);
        if (i < PP_META_FIELDS)
            meta->numbers[i] = number;
    }
    for (size_t i = 0; i < PP_META_FIELDS; i++) {
        const char *text = (const char *)body.at;
        if (i < texts)
            pp_take(&body, strnlen(text, body.end - body.at) + 1);
        meta->texts[i] = i < texts ? text : "";
    }
    return !body.failed;
}
