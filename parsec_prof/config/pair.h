/* One setting, as the parser of a source finds it. Its texts point into that source. */
#ifndef PP_CONFIG_PAIR_H
#define PP_CONFIG_PAIR_H

#include <stdbool.h>
#include <string.h>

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

#endif
