/* Records a little of everything that the format can hold. Usage: golden_host RANK
 * finish|kill|flood */
#include <parsec_prof/pins.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int8_t a;
    uint16_t b;
    int64_t c;
    float d;
    double e;
    char f[5];
    parsec_prof_string_t g;
} payload_t;

static void record_tasks(int task, int rank, uint64_t first, uint64_t count)
{
    int set = parsec_prof_type("counters", PARSEC_PROF_ROLE_COUNTERS, "up{int64_t};no{int64_t}");
    parsec_prof_span_t last = {0}, innermost = {0};
    for (uint64_t n = first; n < first + count; n++) {
        static payload_t payload = {-1, 0, INT64_MIN, 0.5F, -0.25, "text", 0};
        payload.b = (uint16_t)n;
        payload.g = parsec_prof_string(n % 2 ? "odd" : "even");
        uint64_t id = n % 7 ? n : ~n;
        parsec_prof_emit(NULL, task, 1, id, NULL, PARSEC_PROF_CREATED);
        parsec_prof_emit(NULL, task, 1, id, NULL, PARSEC_PROF_READY);
        parsec_prof_span_t span = parsec_prof_begin(NULL, task, 1, id, n % 2 ? &payload : NULL);
        if (n % 20 == 0)
            (rank ? parsec_prof_receive : parsec_prof_send)(NULL, innermost, !rank, 3, n, 512);
        parsec_prof_end(NULL, span, n % 3 ? &payload : NULL);
        parsec_prof_counters(NULL, span, set, (int64_t[]){(int64_t)n, PARSEC_PROF_NOT_READ});
        parsec_prof_link(NULL, PARSEC_PROF_LINK_DEPENDENCY, last, -1, span, -1, n % 2 * 64);
        last = span;
    }
}

static void record_the_rest(int task)
{
    static const char large[2000];
    int note = parsec_prof_type("note", PARSEC_PROF_ROLE_NONE, "text{char[2000]}");
    int kernel = parsec_prof_type("kernel", PARSEC_PROF_ROLE_TRANSFER, NULL);
    parsec_prof_stream_t *device = parsec_prof_stream_open("queue", PARSEC_PROF_STREAM_DEVICE,
                                                           PARSEC_PROF_STREAM_SUPPLIED_TIME);
    parsec_prof_stream_add_information(device, "model", "none");
    parsec_prof_stream_sync_clock(device, 1000, parsec_prof_now());
    parsec_prof_span_at(device, (parsec_prof_span_t){2, kernel, 0}, 5000, 300, NULL);
    parsec_prof_span_at(device, (parsec_prof_span_t){1, kernel, 0}, 2000, 700, NULL);

    parsec_prof_emit(NULL, task, 2, 0, NULL, PARSEC_PROF_BEGIN | PARSEC_PROF_FLAGS(0x8002));
    parsec_prof_link(NULL, PARSEC_PROF_LINK_SPAWN, (parsec_prof_span_t){0}, -1,
                     (parsec_prof_span_t){1, kernel, 0}, -1, 0);
    parsec_prof_emit(NULL, task, 2, 0, NULL, PARSEC_PROF_SUSPEND);
    parsec_prof_mark(NULL, note, PARSEC_PROF_NO_TASKPOOL, 1, NULL);
    parsec_prof_sample(NULL, note, 2.5);
    parsec_prof_sample_int(NULL, note, INT64_MAX);
    parsec_prof_pause();
    parsec_prof_mark(NULL, note, 0, 2, NULL);
    parsec_prof_resume();
    parsec_prof_mark(NULL, note, 0, 3, large); /* too large for these rings */
    parsec_prof_stream_t *other = parsec_prof_stream_open("other", PARSEC_PROF_STREAM_WORKER, 0);
    parsec_prof_emit(other, task, 2, 0, NULL, PARSEC_PROF_RESUME);
    parsec_prof_emit(NULL, task, 2, 0, NULL, PARSEC_PROF_END);
}

/* Joint records, of which those after the flush rely on what is known from before it. */
static void record_nested_tasks(void)
{
    int nested = parsec_prof_task_class("nested", NULL);
    parsec_prof_task_t outer = parsec_prof_task_make(nested, 4, 100, NULL);
    parsec_prof_stream_bind(parsec_prof_stream_open("nesting", PARSEC_PROF_STREAM_WORKER, 0));
    parsec_prof_span_t last = {0};
    parsec_prof_task_begin(&outer);
    for (uint64_t id = 1; id <= 3; id++) {
        parsec_prof_task_t task = parsec_prof_task_make(nested, 4, id, NULL);
        parsec_prof_task_spawn(outer.identity, task.identity);
        if (id == 2)
            parsec_prof_flush();
        parsec_prof_task_dependency(last, task.identity);
        last = task.identity;
        parsec_prof_task_enter(&task, &outer);
        parsec_prof_task_leave(&task, &outer);
    }
    parsec_prof_task_end(&outer);
    parsec_prof_stream_bind(NULL);
}

/* Enough spans in turn for their order to have a period, and then for the budget to throttle them.
 */
static void record_a_flood(void)
{
    int tick = parsec_prof_type("tick", PARSEC_PROF_ROLE_REGION, NULL);
    parsec_prof_stream_t *stream = parsec_prof_stream_open("flood", PARSEC_PROF_STREAM_WORKER, 0);
    for (uint64_t id = 0, skipped = 0; skipped < 10; id++) {
        parsec_prof_span_t span = parsec_prof_begin(stream, tick, 3, id, NULL);
        skipped += parsec_prof_end(stream, span, NULL) == PARSEC_PROF_SKIPPED;
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    int rank = (int)strtol(argv[1], NULL, 10);
    if (strcmp(argv[2], "flood") == 0) {
        parsec_prof_param_set_default("profile_filename", "flood/flood");
        parsec_prof_param_set_default("profile_buffer_size", "32K");
        parsec_prof_param_set_default("profile_budget", "0.01%");
        parsec_prof_init();
        record_a_flood();
        return parsec_prof_fini() < 0;
    }
    parsec_prof_set_rank(rank, 2, "golden");
    parsec_prof_param_set_default("profile_filename", "golden");
    parsec_prof_param_set_default("profile_buffer_size", "8K");
    parsec_prof_pins_init(0);
    parsec_prof_add_information("key", "value");
    parsec_prof_sync_clock(parsec_prof_now(), parsec_prof_now());
    int task = parsec_prof_type(
        "task", PARSEC_PROF_ROLE_TASK,
        "a{int8_t};b{uint16_t};c{int64_t};d{float};e{double};f{char[5]};g{string}");
    record_tasks(task, rank, 0, 25);
    record_nested_tasks();
    record_the_rest(task);
    record_tasks(task, rank, 25, 3);
    if (strcmp(argv[2], "kill") == 0) {
        parsec_prof_begin(NULL, task, 1, 1000, NULL);
        raise(SIGKILL);
    }
    return parsec_prof_pins_fini() < 0;
}
