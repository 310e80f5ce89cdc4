/* many_spans SHAPE COUNT: records COUNT spans, for tests and benchmarks of the reader's memory and
 * time. The shapes are in main(). */
#include <parsec_prof.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void plain(int type, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        parsec_prof_end(NULL, parsec_prof_begin(NULL, type, 0, i, NULL), NULL);
}

/* Inside one span that lasts the whole run, and one that never ends. */
static void enclosed(int type, uint64_t count)
{
    int outer = parsec_prof_type("outer", PARSEC_PROF_ROLE_REGION, "text{char[60]}");
    parsec_prof_span_t whole = parsec_prof_begin(NULL, outer, 0, 1, (char[60]){"first"});
    parsec_prof_begin(NULL, outer, 0, 2, NULL);
    plain(type, count);
    parsec_prof_end(NULL, whole, (char[60]){"the last words, which fill more than two pieces.."});
}

/* All begin on one stream, and only then end on another. */
static void crossing(int type, uint64_t count)
{
    parsec_prof_stream_t *other = parsec_prof_stream_open("other", PARSEC_PROF_STREAM_WORKER, 0);
    for (uint64_t i = 0; i < count; i++)
        parsec_prof_begin(NULL, type, 0, i, NULL);
    for (uint64_t i = 0; i < count; i++)
        parsec_prof_end(other, (parsec_prof_span_t){i, type, 0}, NULL);
}

static void unended(int type, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        parsec_prof_begin(NULL, type, 0, i, NULL);
}

/* Begins without an end, inside one long span, and between short ones of their own type. */
static void leaking(int type, uint64_t count)
{
    int outer = parsec_prof_type("outer", PARSEC_PROF_ROLE_REGION, NULL);
    parsec_prof_span_t whole = parsec_prof_begin(NULL, outer, 0, 1, NULL);
    for (uint64_t i = 0; i < count; i++) {
        parsec_prof_begin(NULL, type, 1, i, NULL);
        if (i % 1000 == 0)
            plain(type, 1);
    }
    parsec_prof_end(NULL, whole, NULL);
}

/* Each releases the next. The ids are scattered, as hashes are. */
static void linked(int type, uint64_t count)
{
    const uint64_t step = UINT64_C(0x9E3779B97F4A7C15);
    for (uint64_t i = 0; i < count; i++) {
        parsec_prof_span_t task = parsec_prof_begin(NULL, type, 0, i * step, NULL);
        parsec_prof_link(NULL, PARSEC_PROF_LINK_DEPENDENCY, task, PARSEC_PROF_THIS_RANK,
                         (parsec_prof_span_t){task.id + step, type, 0}, PARSEC_PROF_THIS_RANK, 0);
        parsec_prof_end(NULL, task, NULL);
    }
}

/* Each has a pause inside it, and a plain span after it. */
static void paused(int type, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        parsec_prof_span_t span = parsec_prof_begin(NULL, type, 1, i, NULL);
        parsec_prof_pause();
        plain(type, 100);
        parsec_prof_resume();
        parsec_prof_end(NULL, span, NULL);
        plain(type, 1);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*record)(int type, uint64_t count);
    } shapes[] = {{"plain", plain},     {"enclosed", enclosed}, {"crossing", crossing},
                  {"unended", unended}, {"linked", linked},     {"paused", paused},
                  {"leaking", leaking}};
    for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) != 0 || parsec_prof_init() != 0)
            continue;
        shapes[i].record(parsec_prof_type("task", PARSEC_PROF_ROLE_TASK, NULL),
                         strtoull(argv[2], NULL, 10));
        return parsec_prof_fini() != 0;
    }
    fputs("usage: many_spans SHAPE COUNT\n", stderr);
    return 2;
}
