/* Escapes what a terminal would act on. */
#include "base/text/safe_text.h"

void pp_safe_print(FILE *out, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        if (*text >= ' ' && *text <= '~') {
            putc_unlocked(*text++, out);
            continue;
        }
        char piece[5];
        text += pp_escape_first(text, (size_t)(end - text), piece);
        fputs(piece, out);
    }
}
