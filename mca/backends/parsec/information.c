/* Key/value text. As in PaRSEC, a rank's goes into every later trace of the process. */
#include "mca/backends/parsec/dropin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_SIZE = 32 };

typedef struct pair {
    struct pair *next;
    const char *value;
    char key[]; /* the value follows it */
} pair_t;

static struct {
    pair_t *oldest;
    pair_t **end;
} pairs = {NULL, &pairs.oldest};

/* These calls have no result, so a failure can only be a warning. */
static void report(int status)
{
    if (status < 0) {
        parsec_prof_warn("%s", parsec_prof_last_error());
        dropin_fail_as_recorder(-status);
    }
}

static void keep(const char *key, const char *value)
{
    size_t key_size = strlen(key) + 1;
    size_t value_size = strlen(value) + 1;
    pair_t *pair = malloc(sizeof *pair + key_size + value_size);
    if (!pair) {
        parsec_prof_warn("there is no memory to keep the information \"%s\"", key);
        return;
    }
    pair->next = NULL;
    memcpy(pair->key, key, key_size);
    pair->value = memcpy(pair->key + key_size, value, value_size);
    *pairs.end = pair;
    pairs.end = &pair->next;
}

void dropin_repeat_information(void)
{
    for (const pair_t *pair = pairs.oldest; pair && parsec_prof_is_on(); pair = pair->next)
        report(parsec_prof_add_information(pair->key, pair->value));
}

void parsec_profiling_add_information(const char *key, const char *value)
{
    if (!key || !value)
        return;
    dropin_lock();
    keep(key, value);
    if (dropin.phase >= DROPIN_OPEN && parsec_prof_is_on())
        report(parsec_prof_add_information(key, value));
    dropin_unlock();
}

void parsec_profiling_stream_add_information(parsec_profiling_stream_t *stream, const char *key,
                                             const char *value)
{
    if (!stream || !key || !value)
        return;
    dropin_lock();
    if (dropin.phase != DROPIN_IDLE && stream->native)
        report(parsec_prof_stream_add_information(stream->native, key, value));
    dropin_unlock();
}

/* Defines the rank's and the stream's call for one type of number. */
#define DEFINE_SAVERS(suffix, type, format)                                                        \
    void profiling_save_##suffix(const char *key, type value)                                      \
    {                                                                                              \
        char text[NUMBER_SIZE];                                                                    \
        snprintf(text, sizeof text, format, value);                                                \
        parsec_profiling_add_information(key, text);                                               \
    }                                                                                              \
    void profiling_stream_save_##suffix(parsec_profiling_stream_t *stream, const char *key,        \
                                        type value)                                                \
    {                                                                                              \
        char text[NUMBER_SIZE];                                                                    \
        snprintf(text, sizeof text, format, value);                                                \
        parsec_profiling_stream_add_information(stream, key, text);                                \
    }

DEFINE_SAVERS(dinfo, double, "%g")
DEFINE_SAVERS(iinfo, int, "%d")
DEFINE_SAVERS(uint64info, unsigned long long, "%llu")

void profiling_save_sinfo(const char *key, const char *value)
{
    parsec_profiling_add_information(key, value);
}

void profiling_stream_save_sinfo(parsec_profiling_stream_t *stream, const char *key,
                                 const char *value)
{
    parsec_profiling_stream_add_information(stream, key, value);
}
