/* Cuts a file in Graphviz's DOT language, perhaps compressed with gzip, into tokens. Names are
 * bare, "quoted" or <HTML>. Comments are those of C and C++, and lines after a #. */
#ifndef DBP_LINKS_DOT_TOKENS_H
#define DBP_LINKS_DOT_TOKENS_H

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

/* Any other token is its own character. */
enum { DOT_END = -1, DOT_NAME = 256, DOT_EDGE };

typedef struct {
    gzFile file;
    int64_t line;
    int token;
    bool is_quoted;
    size_t length;
    char text[4096]; /* of a name, cut to fit */
} dot_tokens_t;

/* Moves to the first token of `file`, past a byte-order mark. */
void dbp_dot_first_token(dot_tokens_t *tokens);
/* Moves to the next token and returns it. A name that the end of the file cuts off is not one. */
int dbp_dot_next_token(dot_tokens_t *tokens);

#endif
