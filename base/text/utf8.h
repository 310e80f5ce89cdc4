/* Decodes UTF-8. The programs define PP_UTF8PROC and use utf8proc. The libraries that hosts link
 * may not depend on that, and use the C library. */
#ifndef PP_BASE_TEXT_UTF8_H
#define PP_BASE_TEXT_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef PP_UTF8PROC
#include <utf8proc.h>
#endif

enum { UTF8_REPLACEMENT = 0xFFFD };

#define PP_BYTE_ORDER_MARK "\ufeff"
/* Why a file is not read as text. */
#define PP_HAS_ZERO_BYTES "it has zero bytes, as UTF-16 does (save it as UTF-8)"

/* Each returns NULL, or words to follow "it has". The first checks that the text is UTF-8. The
 * second also looks for what word processors and web pages put in place of blanks and quotes. */
const char *pp_encoding_fault(const char *text, size_t length);
const char *pp_typing_fault(const char *text, size_t length);

/* It is thread-safe and allocates nothing. Without a C.UTF-8 locale it decodes nothing. */
size_t pp_utf8_decode_with_libc(const char *text, size_t length, uint32_t *code);

/* Returns the length of the character at `text` and gives its code, or 0 if the bytes are none. */
static inline size_t pp_utf8_decode(const char *text, size_t length, uint32_t *code)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it does not follow strlen() */
    if (length && (*code = (unsigned char)*text) < 0x80)
        return 1;
#ifdef PP_UTF8PROC
    ptrdiff_t size = utf8proc_iterate((const uint8_t *)text, (ptrdiff_t)length, (int32_t *)code);
    return size > 0 ? (size_t)size : 0;
#else
    return pp_utf8_decode_with_libc(text, length, code);
#endif
}

/* Returns the character at `*at` and moves past it. A byte that starts none is UTF8_REPLACEMENT. */
static inline uint32_t utf8_next(const char **at, const char *end)
{
    uint32_t code;
    size_t size = pp_utf8_decode(*at, (size_t)(end - *at), &code);
    *at += size ? size : 1;
    return size ? code : UTF8_REPLACEMENT;
}

/* False for control characters, and for the marks that break a line or change its direction. */
static inline bool pp_is_harmless(uint32_t code)
{
    return code >= 0x20 && (code < 0x7F || code > 0x9F) && (code < 0x2028 || code > 0x202E) &&
           (code < 0x2066 || code > 0x2069);
}

#endif
