/* Cells of CSV files. */
#include "tools/tables/csv.h"

#include "base/text/utf8.h"

#include <stdbool.h>
#include <string.h>

/* Spreadsheets pass over leading blanks before they look for a formula. */
static bool looks_like_formula(const char *text, const char *end)
{
    while (text < end && (*text == ' ' || *text == '\t' || *text == '\n' || *text == '\r'))
        text++;
    return text < end && *text && strchr("=+-@", *text);
}

static bool needs_quotes(const char *text, const char *end)
{
    for (; text < end; text++)
        if (*text && strchr(",;\"\t\n\r", *text))
            return true;
    return false;
}

void csv_text(FILE *out, const char *text, size_t length)
{
    const char *end = text + length;
    bool quoted = needs_quotes(text, end);
    if (quoted)
        putc('"', out);
    if (looks_like_formula(text, end))
        putc('\'', out);
    while (text < end) {
        const char *start = text;
        uint32_t code = utf8_next(&text, end);
        bool is_blank = code == '\t' || code == '\n' || code == '\r';
        if (code == '"')
            fputs("\"\"", out);
        else if ((code < 0x20 && !is_blank) || (code >= 0x7F && code < 0xA0) ||
                 code == UTF8_REPLACEMENT)
            fputs("\xEF\xBF\xBD", out);
        else
            fwrite(start, 1, text - start, out);
    }
    if (quoted)
        putc('"', out);
}
