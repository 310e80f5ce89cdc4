/* Figures and sentences for people. */
#ifndef PP_TOOLS_CLI_WORDS_H
#define PP_TOOLS_CLI_WORDS_H

#include <parsec_prof/base.h>
#include <stdbool.h>
#include <stdio.h>

enum { SCREEN_WIDTH = 100 };

/* Returned by value, so `word(...).text` lasts until the end of the statement. */
typedef struct word {
    char text[256];
} word_t;

PARSEC_PROF_PRINTF(1, 2) word_t word(const char *format, ...);

/* These give three significant digits and a unit. */
word_t word_time(double nanoseconds);
word_t word_bytes(double bytes);
word_t word_number(double number);

word_t word_count(uint64_t count);                     /* 1,234,567 */
word_t word_counted(uint64_t count, const char *noun); /* 1 task, 2 tasks */
word_t word_percent(double share);

/* Text from a trace, safe for a terminal, and cut in the middle to at most `width` columns. */
word_t word_name(const char *name, size_t width);

#define TIME(nanoseconds) word_time((double)(nanoseconds)).text
#define COUNTED(count, noun) word_counted((count), (noun)).text
#define NAME(name) word_name((name), 48).text

/* How many columns of a terminal safe text takes. */
size_t text_width(const char *text);

/* Safe text cut to at most `width` columns in the middle, where names differ least: the class of
 * "pool::class" stays, and so do the function and the line of "function (file:line)". */
word_t text_fit(const char *text, size_t width);

/* Sentences being put together. A zeroed one is empty, and what does not fit is left off. */
typedef struct prose {
    size_t length;
    bool is_data; /* it goes into a table for scripts, so names in it stay as they are */
    char text[4096];
} prose_t;

PARSEC_PROF_PRINTF(2, 3) void prose_add(prose_t *prose, const char *format, ...);

/* Prints it in lines that fit the screen, and empties it. */
void prose_print(prose_t *prose, FILE *out);

#endif
