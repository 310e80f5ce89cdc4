/* The text of a source of parameters, and the settings in it. */
#ifndef PP_CONFIG_TEXT_H
#define PP_CONFIG_TEXT_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* ---- One setting, as a parser finds it. Its texts point into the source ---- */

/* Text that is not terminated. */
typedef struct {
    const char *at;
    size_t length;
} pp_slice_t;

typedef struct {
    pp_slice_t name;
    pp_slice_t value;  /* `at` is NULL if the name came without one */
    unsigned line;     /* of the file, or which of several command lines; from 1 */
    const char *fault; /* what a line of the file has that it may not; it then has no value */
} pp_pair_t;

typedef void pp_pair_fn(const pp_pair_t *pair, void *context);

static inline pp_slice_t pp_slice(const char *text)
{
    return (pp_slice_t){text, text ? strlen(text) : 0};
}

/* isspace() would follow the host's locale. */
static inline bool pp_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool pp_slice_is(pp_slice_t slice, const char *text)
{
    return slice.length == strlen(text) && memcmp(slice.at, text, slice.length) == 0;
}

static inline bool pp_slice_starts(pp_slice_t slice, const char *prefix)
{
    return slice.length >= strlen(prefix) && memcmp(slice.at, prefix, strlen(prefix)) == 0;
}

/* ---- A value of any length ---- */

/* The value that `get`, which is parsec_prof_param_get(), gives, or `fallback` if that is unset or
 * empty. The caller frees it. NULL without memory. */
static inline char *pp_param_copy(int (*get)(const char *, char *, size_t), const char *name,
                                  const char *fallback)
{
    int length = get(name, NULL, 0);
    if (length <= 0)
        return strdup(fallback);
    char *value = calloc(1, (size_t)length + 1);
    if (value)
        get(name, value, (size_t)length + 1);
    return value;
}

/* ---- buffer.c ---- */

/* The text of a source. One of ordinary size needs no allocation, so a trace can start without. */

/* Starts zeroed. */
typedef struct {
    char *heap; /* NULL while the text fits in `local` */
    size_t length, heap_size;
    int error; /* the errno value of the first failure; nothing is added after it */
    char local[4096];
} pp_buffer_t;

void pp_buffer_add(pp_buffer_t *buffer, const void *bytes, size_t length);

/* Adds the content of a file. Anything but a regular file is not read, as it might never end. */
void pp_buffer_add_file(pp_buffer_t *buffer, const char *path);

/* The same, but a file with a zero byte is no text, and fails with EILSEQ. */
void pp_buffer_add_text_file(pp_buffer_t *buffer, const char *path);

/* Describes the buffer's `error`. */
const char *pp_buffer_failure(const pp_buffer_t *buffer);

/* Empty after a failure: a text cut short could be misread. */
pp_slice_t pp_buffer_text(const pp_buffer_t *buffer);

/* Leaves the buffer empty and usable. */
void pp_buffer_clear(pp_buffer_t *buffer);

#endif
