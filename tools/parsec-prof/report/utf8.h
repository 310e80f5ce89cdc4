/* Decodes UTF-8 strictly. */
#ifndef PARSEC_PROF_UTF8_H
#define PARSEC_PROF_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum { UTF8_REPLACEMENT = 0xFFFD };

/* Returns the character at `*at` and moves past it. A byte that starts none is UTF8_REPLACEMENT. */
static inline uint32_t utf8_next(const char **at, const char *end)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*at)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    int more = bytes[0] >= 0xF0 ? 3 : bytes[0] >= 0xE0 ? 2 : 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || end - *at < more)
        return UTF8_REPLACEMENT;
    uint32_t code = bytes[0] & (0x3Fu >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return UTF8_REPLACEMENT;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code < least[more] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return UTF8_REPLACEMENT;
    *at += more;
    return code;
}

#endif
