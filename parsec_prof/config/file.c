/* Parses the parameter file. */
#include "parsec_prof/config/sources.h"

#include "base/text/utf8.h"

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

/* Takes all that comes before the first of `stops`. */
static pp_slice_t take_until(pp_slice_t *text, const char *stops)
{
    pp_slice_t taken = {text->at, 0};
    while (taken.length < text->length && !strchr(stops, text->at[taken.length]))
        taken.length++;
    advance(text, taken.length);
    return taken;
}

static void skip_blanks(pp_slice_t *text)
{
    while (text->length && pp_is_blank(*text->at))
        advance(text, 1);
}

/* Takes a value in straight quotes, if nothing but a comment follows them. */
static bool take_quoted(pp_slice_t line, pp_slice_t *value)
{
    const char *quote = take(&line, "\"") ? "\"" : take(&line, "'") ? "'" : NULL;
    if (!quote)
        return false;
    *value = take_until(&line, quote);
    if (!take(&line, quote))
        return false;
    skip_blanks(&line);
    return !line.length || take(&line, "#") || take(&line, "//") || take(&line, "/*");
}

/* Outside quotes, # starts a comment. */
static void read_value(pp_slice_t line, pp_pair_t *pair)
{
    skip_blanks(&line);
    if (take_quoted(line, &pair->value)) {
        pair->fault = pp_encoding_fault(pair->value.at, pair->value.length);
        return;
    }
    pair->value = take_until(&line, "#");
    while (pair->value.length && pp_is_blank(pair->value.at[pair->value.length - 1]))
        pair->value.length--;
    pair->fault = pp_typing_fault(pair->value.at, pair->value.length);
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
    pp_slice_t name = take_until(line, "=: \t\f\v#");
    skip_blanks(line);
    return name;
}

/* A line copied from a shell is no setting, but its name is worth a warning. */
static pp_pair_t read_pair(pp_slice_t line, unsigned number)
{
    pp_pair_t pair = {.name = take_name(&line), .line = number};
    pair.fault = pp_typing_fault(pair.name.at, pair.name.length);
    if (!pair.fault && take(&line, "="))
        read_value(line, &pair);
    else if (pp_slice_is(pair.name, "export") || pp_slice_is(pair.name, "--mca"))
        pair.name = take_name(&line);
    else if (!pair.fault)
        pair.fault = pp_typing_fault(line.at, line.length);
    if (pair.fault)
        pair.value = (pp_slice_t){0};
    return pair;
}

void pp_file_parse(pp_slice_t text, pp_pair_fn *visit, void *context)
{
    bool in_comment = false;
    take(&text, PP_BYTE_ORDER_MARK);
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
