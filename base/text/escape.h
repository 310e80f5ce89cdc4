/* Makes text safe for a terminal. UTF-8 is kept; control characters, marks that change the writing
 * direction, and bytes that are not UTF-8 become escapes such as \n and \x1B. The functions are
 * inline, so that modules and tools need not link the recorder. */
#ifndef PP_BASE_TEXT_ESCAPE_H
#define PP_BASE_TEXT_ESCAPE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The length of the UTF-8 character at `text`, with its code; 0 if the bytes are not one. */
static inline size_t pp_utf8_decode(const char *text, size_t length, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (!length)
        return 0;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t size = *code >= 0xF0 ? 4 : *code >= 0xE0 ? 3 : 2;
    if (*code < 0xC0 || *code > 0xF4 || size > length)
        return 0;
    *code &= 0x7Fu >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[size] || *code > 0x10FFFF || surrogate ? 0 : size;
}

/* Whether a character can be shown as it is. */
static inline bool pp_is_harmless(uint32_t code)
{
    return code >= 0x20 && (code < 0x7F || code > 0x9F) && (code < 0x2028 || code > 0x202E) &&
           (code < 0x2066 || code > 0x2069);
}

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

#endif
