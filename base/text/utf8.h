/* Steps through text that should be UTF-8. */
#ifndef PP_BASE_TEXT_UTF8_H
#define PP_BASE_TEXT_UTF8_H

#include "base/text/safe_text.h"

enum { UTF8_REPLACEMENT = 0xFFFD };

/* Returns the character at `*at` and moves past it. A byte that starts none is UTF8_REPLACEMENT. */
static inline uint32_t utf8_next(const char **at, const char *end)
{
    uint32_t code = (unsigned char)**at;
    size_t size = code < 0x80 ? 1 : pp_utf8_decode(*at, (size_t)(end - *at), &code);
    *at += size ? size : 1;
    return size ? code : UTF8_REPLACEMENT;
}

#endif
