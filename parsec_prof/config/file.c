/* Decodes and parses the parameter file. */
#include "parsec_prof/config/file.h"

#include <stdint.h>

/* With the no-break and zero-width spaces of pasted text, the byte-order mark, and DOS's end mark.
 */
static const char *const blanks[] = {" ",      "\t",     "\f",     "\v",  "\u00a0",
                                     "\u200b", "\ufeff", "\u202f", "\x1a"};
static const char *const quotes[][2] = {
    {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

static void add_utf8(pp_buffer_t *text, uint32_t point)
{
    static const unsigned char first[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    unsigned char bytes[4] = {first[more] | point >> 6 * more};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = 0x80 | (point >> 6 * (more - i) & 0x3f);
    pp_buffer_add(text, bytes, more + 1);
}

/* iconv() would load a module and allocate inside the host, which may be statically linked. */
void pp_file_decode(pp_buffer_t *text)
{
    pp_slice_t raw = pp_buffer_text(text);
    if (raw.length < 2)
        return;
    const unsigned char *bytes = (const unsigned char *)raw.at;
    bool big = pp_slice_starts(raw, "\xfe\xff") || bytes[0] == 0;
    if (!big && !pp_slice_starts(raw, "\xff\xfe") && bytes[1] != 0)
        return;
    pp_buffer_t decoded = {0};
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < raw.length; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !big] << 8 | bytes[i + big];
        bool is_high = (unit & 0xfc00) == 0xd800, is_low = (unit & 0xfc00) == 0xdc00;
        if (is_low && high)
            add_utf8(&decoded, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
        else if (!is_high)
            add_utf8(&decoded, unit);
        high = is_high ? unit : 0;
    }
    pp_buffer_clear(text);
    *text = decoded;
}

static void advance(pp_slice_t *text, size_t length)
{
    text->at += length;
    text->length -= length;
}

static bool take(pp_slice_t *text, const char *prefix)
{
    bool found = pp_slice_starts(*text, prefix);
    if (found)
        advance(text, strlen(prefix));
    return found;
}

/* Takes all that comes before the first of `stops` or a zero byte. */
static pp_slice_t take_until(pp_slice_t *text, const char *stops)
{
    pp_slice_t taken = {text->at, 0};
    while (taken.length < text->length && !strchr(stops, text->at[taken.length]))
        taken.length++;
    advance(text, taken.length);
    return taken;
}

static bool take_blank(pp_slice_t *text)
{
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++)
        if (take(text, blanks[i]))
            return true;
    return false;
}

static void skip_blanks(pp_slice_t *text)
{
    while (take_blank(text))
        continue;
}

static pp_slice_t trimmed(pp_slice_t text)
{
    skip_blanks(&text);
    pp_slice_t kept = {text.at, 0};
    for (; skip_blanks(&text), text.length; advance(&text, 1))
        kept.length = (size_t)(text.at - kept.at) + 1;
    return kept;
}

/* Quotes count only around the whole value. Outside them, # starts a comment. */
static pp_slice_t read_value(pp_slice_t line)
{
    skip_blanks(&line);
    for (size_t i = 0; i < sizeof quotes / sizeof *quotes; i++) {
        pp_slice_t rest = line;
        if (!take(&rest, quotes[i][0]))
            continue;
        const char *close = memmem(rest.at, rest.length, quotes[i][1], strlen(quotes[i][1]));
        if (!close)
            break;
        pp_slice_t inside = {rest.at, (size_t)(close - rest.at)};
        advance(&rest, inside.length + strlen(quotes[i][1]));
        skip_blanks(&rest);
        if (!rest.length || take(&rest, "#") || take(&rest, "//") || take(&rest, "/*"))
            return inside;
    }
    return trimmed(take_until(&line, "#"));
}

/* Moves past blanks and block comments; false if the line has nothing else. */
static bool skip_comments(pp_slice_t *line, bool *in_comment)
{
    for (;;) {
        if (*in_comment) {
            const char *end = memmem(line->at, line->length, "*/", 2);
            if (!end)
                return false;
            advance(line, (size_t)(end - line->at) + 2);
        }
        skip_blanks(line);
        *in_comment = take(line, "/*");
        if (!*in_comment)
            return line->length && !take(line, "#") && !take(line, "//");
    }
}

static pp_slice_t take_name(pp_slice_t *line)
{
    pp_slice_t name = trimmed(take_until(line, "=: \t#"));
    skip_blanks(line);
    return name;
}

/* A line copied from a shell is no setting, but its name is worth a warning. */
static pp_pair_t read_pair(pp_slice_t line, unsigned number)
{
    pp_pair_t pair = {.name = take_name(&line), .line = number};
    if (take(&line, "="))
        pair.value = read_value(line);
    else if (pp_slice_is(pair.name, "export") || pp_slice_is(pair.name, "--mca"))
        pair.name = take_name(&line);
    return pair;
}

void pp_file_parse(pp_slice_t text, pp_pair_fn *visit, void *context)
{
    bool in_comment = false;
    for (unsigned number = 1; text.length; number++) {
        pp_slice_t line = take_until(&text, "\r\n");
        if (!take(&text, "\r\n") && text.length)
            advance(&text, 1);
        if (!skip_comments(&line, &in_comment))
            continue;
        pp_pair_t pair = read_pair(line, number);
        visit(&pair, context);
    }
}
