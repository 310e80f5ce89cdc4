/* Makes text safe for a terminal. UTF-8 is kept; control characters, marks that change the writing
 * direction, and bytes that are not UTF-8 become escapes such as \n and \x1B. */
#ifndef PP_BASE_TEXT_SAFE_TEXT_H
#define PP_BASE_TEXT_SAFE_TEXT_H

#include "base/text/utf8.h"

#include <stdio.h>
#include <string.h>

/* Writes what stands for the first character, and returns how many bytes of `text` that covers. */
static inline size_t pp_escape_first(const char *text, size_t length, char piece[static 5])
{
    uint32_t code;
    size_t size = pp_utf8_decode(text, length, &code);
    if (size && pp_is_harmless(code)) {
        memcpy(piece, text, size);
        piece[size] = '\0';
        return size;
    }
    if (*text == '\n' || *text == '\t')
        snprintf(piece, 5, "\\%c", *text == '\n' ? 'n' : 't');
    else
        snprintf(piece, 5, "\\x%02X", (unsigned char)*text);
    return 1;
}

/* Returns `out`. Text that does not fit in `size` bytes, at least 4, is cut and ends in "...". */
static inline const char *pp_safe_text(char *out, size_t size, const char *text)
{
    size_t used = 0, cut = 0;
    out[0] = '\0';
    for (const char *end = text + strlen(text); text < end;) {
        char piece[5];
        text += pp_escape_first(text, (size_t)(end - text), piece);
        size_t length = strlen(piece);
        if (used + length >= size) {
            memcpy(out + cut, "...", sizeof "...");
            break;
        }
        memcpy(out + used, piece, length + 1);
        used += length;
        if (used + sizeof "..." <= size)
            cut = used;
    }
    return out;
}

/* pp_safe_text() into a buffer that lasts until the end of the block, as an argument of printf. */
#define PP_SAFE(text) pp_safe_text((char[512]){0}, 512, (text))

/* Prints all `length` bytes. */
static inline void pp_safe_print(FILE *out, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        char piece[5];
        text += pp_escape_first(text, (size_t)(end - text), piece);
        for (const char *at = piece; *at; at++)
            putc_unlocked(*at, out);
    }
}

#endif
