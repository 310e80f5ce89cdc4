/* Decodes with mbrtowc() in a locale of our own, since the process's belongs to the host. */
#include "base/text/utf8.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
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

const char *pp_encoding_fault(const char *text, size_t length)
{
    uint32_t code;
    for (size_t at = 0, size; utf8 && at < length; at += size)
        if (!(size = pp_utf8_decode(text + at, length - at, &code)))
            return "bytes that are not UTF-8; save the file as UTF-8";
    return NULL;
}

const char *pp_typing_fault(const char *text, size_t length)
{
    static const char *const faults[][2] = {
        {"\u201c", "curly quotes; type straight ones"},
        {"\u2018", "curly quotes; type straight ones"},
        {"\u201d", "curly quotes; type straight ones"},
        {"\u2019", "curly quotes; type straight ones"},
        {"\u00a0", "a no-break space; type a plain one"},
        {"\u202f", "a no-break space; type a plain one"},
        {"\u200b", "an invisible zero-width space; delete it"},
        {"\ufeff", "an invisible byte-order mark; delete it"},
        {"\x1a", "a Ctrl-Z; delete it"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (memmem(text, length, faults[i][0], strlen(faults[i][0])))
            return faults[i][1];
    return pp_encoding_fault(text, length);
}

/* Loading the locale and its first use both allocate, which a warning from exit() must not. */
__attribute__((constructor)) static void load_locale(void)
{
    int saved_errno = errno;
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    errno = saved_errno;
    pp_utf8_decode_with_libc("\u00e9", 2, &(uint32_t){0});
}
