/* Records the trace of one rank from a script on standard input, with the times that it gives.
 * A line is a command, up to two texts in hex that start with '=', and numbers. Types and streams
 * are numbered in the order of their definitions. tests/support/report_tools.py writes the scripts.
 */
#include <parsec_prof.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBERS = 16, MAX_DEFINED = 1024, MAX_TEXT = 4096 };

typedef struct {
    char texts[2][MAX_TEXT];
    int64_t n[MAX_NUMBERS];
    int nb_texts;
} line_t;

static int types[MAX_DEFINED], nb_types, nb_streams;
static parsec_prof_stream_t *streams[MAX_DEFINED];
static uint64_t origin;
static int32_t taskpool = 1;

static parsec_prof_span_t identity(const int64_t *n)
{
    return (parsec_prof_span_t){(uint64_t)n[1], n[0] < 0 ? 0 : types[n[0]], taskpool};
}

/* Events start with their stream and time. */
static parsec_prof_stream_t *stream_at(const line_t *line)
{
    parsec_prof_stream_set_time(streams[line->n[0]], origin + (uint64_t)line->n[1]);
    return streams[line->n[0]];
}

static int begin_rank(const line_t *line)
{
    origin = (uint64_t)line->n[2];
    parsec_prof_set_rank((int)line->n[0], (int)line->n[1], "played");
    return parsec_prof_init();
}

static int end_rank(const line_t *line)
{
    if (line->n[0])
        raise(SIGKILL);
    while (nb_streams)
        parsec_prof_stream_close(streams[--nb_streams]);
    return parsec_prof_fini();
}

static int define_type(const line_t *line)
{
    const char *fields = line->texts[1][0] ? line->texts[1] : NULL;
    parsec_prof_type_spec_t spec = {sizeof spec, line->texts[0], .fields = fields,
                                    .role = line->n[0], .flags = (unsigned)line->n[1]};
    return types[nb_types++] = parsec_prof_type_define(&spec);
}

/* The script's payloads have the handle that it expects. */
static int define_string(const line_t *line)
{
    return parsec_prof_string(line->texts[0]) == line->n[0] ? 0 : -1;
}

/* For the lines that follow. */
static int set_taskpool(const line_t *line)
{
    taskpool = (int32_t)line->n[0];
    return 0;
}

static int open_stream(const line_t *line)
{
    streams[nb_streams] =
        parsec_prof_stream_open(line->texts[0], line->n[0], PARSEC_PROF_STREAM_SUPPLIED_TIME);
    return streams[nb_streams++] ? 0 : -1;
}

static int emit(const line_t *line)
{
    parsec_prof_span_t span = identity(line->n + 2);
    return parsec_prof_emit(stream_at(line), span.type, span.taskpool, span.id,
                            line->nb_texts ? line->texts[0] : NULL, (uint32_t)line->n[4]);
}

static int add_link(const line_t *line)
{
    const int64_t *n = line->n;
    return parsec_prof_link(stream_at(line), n[2], identity(n + 3), (int)n[5], identity(n + 6),
                            (int)n[8], (uint64_t)n[9]);
}

static int add_half(const line_t *line)
{
    const int64_t *n = line->n;
    return (n[2] ? parsec_prof_send : parsec_prof_receive)(
        stream_at(line), (parsec_prof_span_t){0}, (int)n[3], 0, (uint64_t)n[4], (uint64_t)n[5]);
}

static int add_counters(const line_t *line)
{
    return parsec_prof_counters(stream_at(line), identity(line->n + 2), types[line->n[4]],
                                line->n + 5);
}

static int add_note(const line_t *line)
{
    return parsec_prof_stream_add_information(stream_at(line), line->texts[0], line->texts[1]);
}

static int play(const char *command, const line_t *line)
{
    static const struct {
        const char *name;
        int (*run)(const line_t *line);
    } commands[] = {{"rank", begin_rank},      {"end", end_rank},
                    {"type", define_type},     {"stream", open_stream},
                    {"event", emit},           {"link", add_link},
                    {"half", add_half},        {"counters", add_counters},
                    {"note", add_note},        {"string", define_string},
                    {"taskpool", set_taskpool}};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (!strcmp(command, commands[i].name))
            return commands[i].run(line);
    return -1;
}

static void read_words(line_t *line, char *rest)
{
    int count = line->nb_texts = 0;
    for (char *word; (word = strsep(&rest, " \n")) && *word;) {
        if (*word != '=') {
            line->n[count++] = strtoll(word, NULL, 10);
            continue;
        }
        char *text = line->texts[line->nb_texts++];
        for (word++; *word; word += 2)
            *text++ = (char)strtol((char[]){word[0], word[1], 0}, NULL, 16);
        *text = '\0';
    }
}

int main(void)
{
    static char text[4 * MAX_TEXT];
    static line_t line;
    for (int number = 1; fgets(text, sizeof text, stdin); number++) {
        char *rest = text, *command = strsep(&rest, " ");
        read_words(&line, rest);
        int status = play(command, &line);
        if (status < 0) {
            fprintf(stderr, "line %d: %s: %d %s\n", number, command, status,
                    parsec_prof_last_error());
            return 1;
        }
    }
    return 0;
}
