/* Decodes with mbrtowc() in a locale of our own, since the process's belongs to the host. */
#include "base/text/utf8.h"

#include <errno.h>
#include <locale.h>
#include <wchar.h>

static locale_t utf8;

size_t pp_utf8_decode_with_libc(const char *text, size_t length, uint32_t *code)
{
    if (!utf8)
        return 0;
    int saved_errno = errno;
    wchar_t wide = 0;
    locale_t hosts = uselocale(utf8);
    size_t size = mbrtowc(&wide, text, length, &(mbstate_t){0});
    uselocale(hosts);
    errno = saved_errno;
    *code = (uint32_t)wide;
    return size <= length && *code <= 0x10FFFF ? size : 0; /* glibc accepts 31 bits */
}

bool pp_utf8_is_valid(const char *text, size_t length)
{
    uint32_t code;
    for (size_t at = 0, size; utf8 && at < length; at += size)
        if (!(size = pp_utf8_decode(text + at, length - at, &code)))
            return false;
    return true;
}

/* Loading the locale and its first use both allocate, which a warning from exit() must not. */
__attribute__((constructor)) static void load_locale(void)
{
    int saved_errno = errno;
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    errno = saved_errno;
    pp_utf8_decode_with_libc("\u00e9", 2, &(uint32_t){0});
}
