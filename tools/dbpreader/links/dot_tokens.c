#include "tools/dbpreader/links/dot_tokens.h"

#include <string.h>

static int take(dot_tokens_t *tokens)
{
    int c = gzgetc(tokens->file);
    tokens->line += c == '\n';
    return c;
}

static void put_back(dot_tokens_t *tokens, int c)
{
    tokens->line -= c == '\n';
    if (c != DOT_END)
        gzungetc(c, tokens->file);
}

static bool takes(dot_tokens_t *tokens, int wanted)
{
    int c = take(tokens);
    if (c != wanted)
        put_back(tokens, c);
    return c == wanted;
}

static void append(dot_tokens_t *tokens, int c)
{
    if (tokens->length + 1 < sizeof tokens->text)
        tokens->text[tokens->length++] = (char)c;
}

static int skip_blanks(dot_tokens_t *tokens)
{
    for (;;) {
        int c = take(tokens);
        if (c == '#' || (c == '/' && takes(tokens, '/'))) {
            while (c != '\n' && c != DOT_END)
                c = take(tokens);
        } else if (c == '/' && takes(tokens, '*')) {
            do
                c = take(tokens);
            while (c != DOT_END && !(c == '*' && takes(tokens, '/')));
        } else if (c <= 0 || !strchr(" \t\r\n\f", c)) {
            return c;
        }
    }
}

#define HEXADECIMAL "0123456789ABCDEF"

/* Returns the value of the next character if that is an upper-case hexadecimal digit, or -1. */
static int take_digit(dot_tokens_t *tokens)
{
    for (int value = 0; value < 16; value++)
        if (takes(tokens, HEXADECIMAL[value]))
            return value;
    return -1;
}

/* After "\x", as which profile_dot writes a byte that is no text. Anything else stays as it is. */
static void append_byte(dot_tokens_t *tokens)
{
    int high = take_digit(tokens), low = high < 0 ? -1 : take_digit(tokens);
    if (low >= 0) {
        append(tokens, 16 * high + low);
        return;
    }
    append(tokens, '\\');
    append(tokens, 'x');
    if (high >= 0)
        append(tokens, HEXADECIMAL[high]);
}

static int read_quoted(dot_tokens_t *tokens)
{
    for (int c; (c = take(tokens)) != '"';) {
        if (c == DOT_END)
            return DOT_END;
        if (c == '\\' && takes(tokens, '\n'))
            continue;
        bool escapes = c == '\\' && !takes(tokens, '\\');
        if (escapes && takes(tokens, 'x'))
            append_byte(tokens);
        else
            append(tokens, escapes && takes(tokens, '"') ? '"' : c);
    }
    return DOT_NAME;
}

static int read_html(dot_tokens_t *tokens)
{
    for (size_t depth = 1;;) {
        int c = take(tokens);
        if (c == DOT_END)
            return DOT_END;
        if (c == '>' && --depth == 0)
            return DOT_NAME;
        depth += c == '<';
        append(tokens, c);
    }
}

static bool is_in_name(int c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' ||
           c == '.' || c >= 0x80;
}

/* PaRSEC writes a negative parameter into a name with its sign, so a - alone does not end one. */
static int read_bare(dot_tokens_t *tokens, int c)
{
    for (; is_in_name(c) || c == '-'; c = take(tokens)) {
        if (c == '-') {
            int following = take(tokens);
            put_back(tokens, following);
            if (following == '>' || following == '-')
                break;
        }
        append(tokens, c);
    }
    put_back(tokens, c);
    return c == DOT_END ? DOT_END : DOT_NAME;
}

int dbp_dot_next_token(dot_tokens_t *tokens)
{
    int c = skip_blanks(tokens);
    tokens->length = 0;
    tokens->is_quoted = c == '"' || c == '<';
    if (tokens->is_quoted)
        c = c == '"' ? read_quoted(tokens) : read_html(tokens);
    else if (c == '-' && (takes(tokens, '>') || takes(tokens, '-')))
        c = DOT_EDGE;
    else if (is_in_name(c) || c == '-')
        c = read_bare(tokens, c);
    tokens->text[tokens->length] = '\0';
    return tokens->token = c;
}

void dbp_dot_first_token(dot_tokens_t *tokens)
{
    tokens->line = 1;
    if (takes(tokens, 0xEF) && takes(tokens, 0xBB))
        takes(tokens, 0xBF);
    dbp_dot_next_token(tokens);
}
