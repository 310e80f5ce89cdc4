/* Formats figures and names, and breaks sentences into lines. */
#include "tools/cli/words.h"

#include "base/text/safe_text.h"
#include "tools/dbpreader/labels.h"

#include <inttypes.h>
#include <math.h>
#include <parsec_prof/type.h>
#include <stdarg.h>
#include <string.h>

typedef struct {
    double size; /* in the unit before it */
    const char *name;
} unit_t;

word_t word(const char *format, ...)
{
    word_t result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static word_t with_unit(double value, const unit_t *unit, bool is_whole)
{
    for (; unit[1].name && fabs(value) >= 999.5; is_whole = false)
        value /= (++unit)->size;
    double size = fabs(value);
    if (size && size < 1 && !is_whole)
        return word("%.3g%s", value, unit->name);
    int decimals = is_whole || !size || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return word("%.*f%s", decimals, value, unit->name);
}

word_t word_time(double nanoseconds)
{
    static const unit_t units[] = {{1, " ns"},   {1000, " us"}, {1000, " ms"}, {1000, " s"},
                                   {60, " min"}, {60, " h"},    {24, " d"},    {0, NULL}};
    return nanoseconds ? with_unit(nanoseconds, units, true) : word("0");
}

word_t word_bytes(double bytes)
{
    static const unit_t units[] = {{1, " B"},     {1000, " kB"}, {1000, " MB"}, {1000, " GB"},
                                   {1000, " TB"}, {1000, " PB"}, {0, NULL}};
    return with_unit(bytes, units, true);
}

word_t word_number(double number)
{
    static const unit_t units[] = {{1, ""},      {1000, " k"}, {1000, " M"}, {1000, " G"},
                                   {1000, " T"}, {1000, " P"}, {0, NULL}};
    return with_unit(number, units, false);
}

word_t word_count(uint64_t count)
{
    if (count < 1000)
        return word("%" PRIu64, count);
    return word("%s,%03" PRIu64, word_count(count / 1000).text, count % 1000);
}

word_t word_counted(uint64_t count, const char *noun)
{
    return word("%s %s%s", word_count(count).text, noun, pp_plural(count));
}

word_t word_percent(double share)
{
    if (share > 0 && share < 0.0005)
        return word("<0.1%%");
    return word("%.*f%%", share && fabs(share) < 0.0995 ? 1 : 0, 100 * share);
}

/* Moves past a character, and returns how many columns of a terminal it takes. */
static size_t next_width(const char **at, const char *end)
{
    return (size_t)utf8proc_charwidth((int32_t)utf8_next(at, end));
}

/* The end of the longest start of the text that takes at most `width` columns. */
static const char *skip_columns(const char *text, size_t width)
{
    for (const char *end = text + strlen(text), *next = text; text < end; text = next) {
        size_t columns = next_width(&next, end);
        if (columns > width)
            break;
        width -= columns;
    }
    return text;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (const char *end = text + strlen(text); text < end;)
        width += next_width(&text, end);
    return width;
}

/* Where the part starts that stays after the cut, if `kept` columns stay in all. */
static const char *find_tail(const char *text, size_t kept)
{
    const char *scope = strstr(text, "::"), *line = strrchr(text, ':');
    size_t half = kept - kept / 2;
    if (line && strstr(text, " (") && text_width(line) < half)
        return line;
    if (scope && text_width(scope + 2) <= kept && text_width(scope + 2) > kept / 3)
        return scope + 2;
    const char *tail = skip_columns(text, text_width(text) - half);
    return text_width(tail) > half ? skip_columns(tail, 2) : tail;
}

word_t text_fit(const char *text, size_t width)
{
    word_t result;
    char cut[1024];
    if (text_width(text) > width) {
        size_t kept = width > 2 ? width - 2 : 0;
        const char *tail = find_tail(text, kept);
        size_t head = (size_t)(skip_columns(text, kept - text_width(tail)) - text);
        const char *blank = memrchr(text, ' ', head);
        if (blank && tail[-1] == ':')
            head = (size_t)(blank - text);
        snprintf(cut, sizeof cut, "%.*s..%s", (int)head, text, tail);
        text = cut;
    }
    pp_safe_text(result.text, sizeof result.text, text);
    return result;
}

word_t word_name(const char *name, size_t width)
{
    char safe[4 * PARSEC_PROF_MAX_NAME + 1];
    return text_fit(pp_safe_text(safe, sizeof safe, name), width);
}

void prose_add(prose_t *prose, const char *format, ...)
{
    size_t room = sizeof prose->text - prose->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(prose->text + prose->length, room, format, arguments);
    va_end(arguments);
    if (length >= 0 && (size_t)length < room)
        prose->length += (size_t)length;
    prose->text[prose->length] = '\0';
}

void prose_print(prose_t *prose, FILE *out)
{
    for (const char *line = prose->text; *line; line += strspn(line, " ")) {
        const char *end = skip_columns(line, SCREEN_WIDTH), *space = end;
        /* A figure stays with the word after it, which is often its unit. */
        while (*end && space > line && (*space != ' ' || (space[-1] >= '0' && space[-1] <= '9')))
            space--;
        end = space > line ? space : end;
        fprintf(out, "%.*s\n", (int)(end - line), line);
        line = end;
    }
    prose->text[prose->length = 0] = '\0';
}
