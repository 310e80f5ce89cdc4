/* Records the events that standard input lists, at the times that it gives, so that tests of the
 * reader can make any trace in our format. See Script in tests/support/reading.py. */
#include <parsec_prof.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STREAMS = 16, MAX_TYPES = 64, MAX_WORDS = 16 };

typedef struct {
    parsec_prof_stream_t *streams[MAX_STREAMS];
    int types[MAX_TYPES], nb_types;
    uint64_t origin;
} script_t;

/* The numbers are: stream, time, then the type, taskpool and id of a span, then the call's own. */
static int record(script_t *script, const char *call, const int64_t *numbers, size_t count)
{
    parsec_prof_stream_t **slot = &script->streams[numbers[0]];
    if (!*slot)
        *slot = parsec_prof_stream_open("scripted", PARSEC_PROF_STREAM_WORKER,
                                        PARSEC_PROF_STREAM_SUPPLIED_TIME);
    parsec_prof_span_t span = {numbers[4], script->types[numbers[2]], numbers[3]};
    const int64_t *own = numbers + 5;
    uint64_t time = script->origin + numbers[1];
    parsec_prof_stream_set_time(*slot, time);
    if (!strcmp(call, "emit"))
        return parsec_prof_emit(*slot, span.type, span.taskpool, span.id,
                                count > 6 ? own + 1 : NULL, own[0]);
    if (!strcmp(call, "span_at"))
        return parsec_prof_span_at(*slot, span, time, own[0], NULL);
    if (!strcmp(call, "sample"))
        return parsec_prof_sample_int(*slot, span.type, own[0]);
    if (!strcmp(call, "counters"))
        return parsec_prof_counters(*slot, span, script->types[own[0]], own + 1);
    if (!strcmp(call, "link"))
        return parsec_prof_link(*slot, own[0], span, own[1],
                                (parsec_prof_span_t){own[4], script->types[own[2]], own[3]}, own[5],
                                own[6]);
    return (strcmp(call, "send") ? parsec_prof_receive : parsec_prof_send)(*slot, span, own[0],
                                                                           own[1], own[2], own[3]);
}

static int define(script_t *script, char **words, const int64_t *numbers)
{
    parsec_prof_type_spec_t spec = {.size = sizeof spec,
                                    .role = numbers[0],
                                    .flags = numbers[1],
                                    .payload_size = numbers[2],
                                    .name = words[3],
                                    .fields = words[4]};
    return script->types[++script->nb_types] = parsec_prof_type_define(&spec);
}

static int obey(script_t *script, char *line)
{
    char *call = strtok(line, "\t\n"), *words[MAX_WORDS] = {0};
    int64_t numbers[MAX_WORDS] = {0};
    size_t count = 0;
    for (; count < MAX_WORDS && (words[count] = strtok(NULL, "\t\n")); count++)
        numbers[count] = strtoll(words[count], NULL, 10);
    if (!strcmp(call, "start")) {
        parsec_prof_set_rank(numbers[0], numbers[1], words[3]);
        int status = parsec_prof_init();
        script->origin = numbers[2];
        return status;
    }
    if (!strcmp(call, "type"))
        return define(script, words, numbers);
    if (!strcmp(call, "string"))
        return parsec_prof_string(words[0]);
    if (!strcmp(call, "information"))
        return parsec_prof_add_information(words[0], words[1]);
    if (!strcmp(call, "sync"))
        return parsec_prof_sync_clock(script->origin + numbers[0], script->origin + numbers[1]);
    if (!strcmp(call, "sync_with"))
        return parsec_prof_sync_clock_with(numbers[2], script->origin + numbers[0],
                                           script->origin + numbers[1]);
    if (!strcmp(call, "die"))
        return raise(SIGKILL);
    return record(script, call, numbers, count);
}

int main(void)
{
    script_t script = {0};
    char line[1024];
    for (int number = 1; fgets(line, sizeof line, stdin); number++) {
        if (obey(&script, line) < 0) {
            fprintf(stderr, "line %d failed: %s\n", number, parsec_prof_last_error());
            return 1;
        }
    }
    return parsec_prof_fini() != 0;
}
