/* Runs a random program of events on many threads, and prints each event as it was given, with the
 * times between which it was recorded. Usage: random_program SEED THREADS STEPS */
#include "tests/parsec_prof/recorder/random.h"

#include <inttypes.h>
#include <parsec_prof.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 64 };
enum { NB_TYPES = 12, MAX_FIELDS = 7, MAX_DEPTH = 6, MAX_HANDED = 8, MAX_PAYLOAD = 256 };

static const struct {
    const char *name;
    size_t size, alignment;
} kinds[] = {{"int8_t", 1, 1},  {"uint8_t", 1, 1},  {"int16_t", 2, 2}, {"uint16_t", 2, 2},
             {"int32_t", 4, 4}, {"uint32_t", 4, 4}, {"int64_t", 8, 8}, {"uint64_t", 8, 8},
             {"float", 4, 4},   {"double", 8, 8},   {"char[3]", 3, 1}, {"char[29]", 29, 1},
             {"string", 4, 4}};

enum { NB_KINDS = sizeof kinds / sizeof *kinds };

typedef struct {
    char name[16], fields[256];
    size_t nb_fields, kinds[MAX_FIELDS], offsets[MAX_FIELDS];
} type_t;

typedef struct {
    parsec_prof_span_t span;
    int type;
    uint64_t serial; /* what the output calls it */
} open_t;

typedef struct {
    int number;
    uint64_t random, count;
    parsec_prof_stream_t *stream, *device;
    open_t stack[MAX_DEPTH], ended;
    int depth;
    FILE *log;
    char *text;
    size_t text_size;
} thread_t;

static type_t types[NB_TYPES];
static uint64_t nb_steps;
static int nb_threads;
static pthread_barrier_t barrier;
static struct {
    pthread_mutex_t lock;
    open_t spans[MAX_HANDED];
    int count;
} handed = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void check(int status)
{
    if (status < 0) {
        fprintf(stderr, "a call returned %d: %s\n", status, parsec_prof_last_error());
        abort();
    }
}

/* Between them, the types have every kind of field. */
static void invent_types(uint64_t *random)
{
    for (size_t i = 0, next_kind = 0; i < NB_TYPES; i++) {
        type_t *type = &types[i];
        snprintf(type->name, sizeof type->name, "type%zu", i);
        type->nb_fields = i == 0 ? 0 : 2 + random_below(random, MAX_FIELDS - 1);
        for (size_t field = 0, offset = 0; field < type->nb_fields; field++) {
            size_t kind = field < 2 ? next_kind++ % NB_KINDS : random_below(random, NB_KINDS);
            offset += -offset % kinds[kind].alignment;
            type->kinds[field] = kind;
            type->offsets[field] = offset;
            offset += kinds[kind].size;
            sprintf(strchr(type->fields, '\0'), "f%zu{%s};", field, kinds[kind].name);
        }
        printf("type %s %s\n", type->name, type->fields);
    }
}

/* Types are defined by whichever thread first needs them. */
static int key_of(int type)
{
    int key = parsec_prof_type(types[type].name, PARSEC_PROF_ROLE_TASK, types[type].fields);
    check(key);
    return key;
}

/* Prints each field's bytes in hex, or its text. */
static void invent_field(thread_t *thread, size_t kind, uint8_t *at)
{
    char text[32];
    if (strcmp(kinds[kind].name, "string") == 0) {
        snprintf(text, sizeof text, "s%" PRIu64, random_below(&thread->random, 300));
        parsec_prof_string_t handle = parsec_prof_string(text);
        memcpy(at, &handle, sizeof handle);
        fprintf(thread->log, " %s", text);
        return;
    }
    uint64_t value = random_magnitude(&thread->random) ^ (0 - random_below(&thread->random, 2));
    fputc(' ', thread->log);
    for (size_t i = 0; i < kinds[kind].size; i++) {
        bool is_text = kinds[kind].name[0] == 'c';
        at[i] = !is_text ? value >> 8 * i : i <= value % 31 ? 'A' + (value >> i) % 26 : 0;
        fprintf(thread->log, "%02x", at[i]);
    }
}

static const void *invent_payload(thread_t *thread, int type, uint8_t *payload)
{
    if (types[type].nb_fields == 0 || random_below(&thread->random, 3) == 0)
        return NULL;
    memset(payload, 0, MAX_PAYLOAD);
    for (size_t field = 0; field < types[type].nb_fields; field++)
        invent_field(thread, types[type].kinds[field], payload + types[type].offsets[field]);
    return payload;
}

/* Ids are sequential, random or far apart, and no two spans have the same. */
static open_t invent_span(thread_t *thread)
{
    open_t open = {.type = (int)random_below(&thread->random, NB_TYPES),
                   .serial = (uint64_t)thread->number << 24 | thread->count++};
    uint64_t high = random_below(&thread->random, 3) ? 0 : next_random(&thread->random) << 32;
    uint32_t pool =
        random_below(&thread->random, 5) ? 1 : (uint32_t)random_below(&thread->random, 4) - 1;
    open.span = (parsec_prof_span_t){open.serial | high, key_of(open.type), pool};
    return open;
}

static void describe(thread_t *thread, const char *what, const open_t *open, unsigned flags)
{
    fprintf(thread->log, "%s %d %s %d %" PRIu64 " %u", what, thread->number, types[open->type].name,
            (int32_t)open->span.taskpool, open->span.id, flags);
}

static void emit(thread_t *thread, const char *what, const open_t *open, uint32_t kind)
{
    uint8_t buffer[MAX_PAYLOAD];
    unsigned flags = random_below(&thread->random, 8) ? 0 : next_random(&thread->random) & 0xFFFE;
    describe(thread, what, open, flags);
    const void *payload = invent_payload(thread, open->type, buffer);
    uint64_t before = parsec_prof_now();
    check(parsec_prof_emit(thread->stream, open->span.type, open->span.taskpool, open->span.id,
                           payload, kind | PARSEC_PROF_FLAGS(flags)));
    fprintf(thread->log, " %" PRIu64 " %" PRIu64 "\n", before, parsec_prof_now());
}

static void end(thread_t *thread, const open_t *open)
{
    emit(thread, "end", open, PARSEC_PROF_END);
    if (random_below(&thread->random, 4) == 0) {
        int set = parsec_prof_type("set", PARSEC_PROF_ROLE_COUNTERS, "a{int64_t};b{int64_t}");
        int64_t values[] = {(int64_t)(random_magnitude(&thread->random) >> 1),
                            PARSEC_PROF_NOT_READ};
        check(parsec_prof_counters(thread->stream, open->span, set, values));
        fprintf(thread->log, "counters %" PRIu64 " %" PRId64 "\n", open->span.id, values[0]);
    }
    if (thread->ended.span.type && random_below(&thread->random, 4) == 0) {
        uint64_t bytes = random_below(&thread->random, 2) * random_magnitude(&thread->random);
        check(parsec_prof_link(thread->stream, PARSEC_PROF_LINK_DEPENDENCY, thread->ended.span, -1,
                               open->span, -1, bytes));
        fprintf(thread->log, "link %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", thread->ended.span.id,
                open->span.id, bytes);
    }
    thread->ended = *open;
}

/* Leaves the innermost span for any thread to end, or ends one that was left. */
static void migrate(thread_t *thread, bool may_hand_over)
{
    open_t taken = {0};
    pthread_mutex_lock(&handed.lock);
    if (may_hand_over && thread->depth > 0 && handed.count < MAX_HANDED)
        handed.spans[handed.count++] = thread->stack[--thread->depth];
    else if (handed.count > 0)
        taken = handed.spans[--handed.count];
    pthread_mutex_unlock(&handed.lock);
    if (taken.span.type)
        end(thread, &taken);
}

static void run_on_device(thread_t *thread)
{
    uint8_t buffer[MAX_PAYLOAD];
    open_t open = invent_span(thread);
    describe(thread, "device", &open, 0);
    const void *payload = invent_payload(thread, open.type, buffer);
    uint64_t begin = parsec_prof_now() - random_below(&thread->random, 3000000);
    uint64_t duration = random_magnitude(&thread->random) >> 30;
    check(parsec_prof_span_at(thread->device, open.span, begin, duration, payload));
    fprintf(thread->log, " %" PRIu64 " %" PRIu64 "\n", begin, begin + duration);
}

static void step(thread_t *thread)
{
    uint64_t choice = random_below(&thread->random, 16);
    if (choice < 6 && thread->depth < MAX_DEPTH) {
        thread->stack[thread->depth] = invent_span(thread);
        emit(thread, "begin", &thread->stack[thread->depth++], PARSEC_PROF_BEGIN);
    } else if (choice < 11 && thread->depth > 0) {
        end(thread, &thread->stack[--thread->depth]);
    } else if (choice < 13) {
        migrate(thread, random_below(&thread->random, 2));
    } else if (choice == 13) {
        open_t open = invent_span(thread);
        emit(thread, "mark", &open, PARSEC_PROF_MARK);
    } else if (choice == 14) {
        int64_t value = (int64_t)next_random(&thread->random);
        check(parsec_prof_sample_int(thread->stream, key_of(0), value));
        fprintf(thread->log, "sample %d %" PRId64 "\n", thread->number, value);
    } else if (random_below(&thread->random, 100) == 0) {
        check(parsec_prof_flush());
    } else {
        run_on_device(thread);
    }
}

/* So that some spans cross threads even if those ran one after another. */
static void pass_around(thread_t *thread)
{
    static open_t passed[MAX_THREADS];
    passed[thread->number] = invent_span(thread);
    emit(thread, "begin", &passed[thread->number], PARSEC_PROF_BEGIN);
    pthread_barrier_wait(&barrier);
    end(thread, &passed[(thread->number + 1) % nb_threads]);
}

static void *run(void *argument)
{
    thread_t *thread = argument;
    char name[32];
    snprintf(name, sizeof name, "%d worker", thread->number);
    parsec_prof_stream_t *stream = parsec_prof_stream_open(name, PARSEC_PROF_STREAM_WORKER, 0);
    snprintf(name, sizeof name, "%d device", thread->number);
    thread->device =
        parsec_prof_stream_open(name, PARSEC_PROF_STREAM_DEVICE, PARSEC_PROF_STREAM_SUPPLIED_TIME);
    parsec_prof_stream_bind(stream);
    thread->stream = thread->number % 2 ? stream : NULL;
    thread->log = open_memstream(&thread->text, &thread->text_size);
    for (uint64_t i = 0; i < nb_steps; i++)
        step(thread);
    while (thread->depth > 0)
        end(thread, &thread->stack[--thread->depth]);
    for (int i = 0; i < MAX_HANDED; i++)
        migrate(thread, false);
    pass_around(thread);
    fclose(thread->log);
    parsec_prof_stream_close(stream);
    parsec_prof_stream_close(thread->device);
    return NULL;
}

int main(int argc, char **argv)
{
    static thread_t threads[MAX_THREADS];
    pthread_t handles[MAX_THREADS];
    int count = argc < 4 ? 0 : (int)strtol(argv[2], NULL, 10);
    if (count < 1 || count > MAX_THREADS)
        return 2;
    uint64_t random = strtoull(argv[1], NULL, 10);
    nb_steps = strtoull(argv[3], NULL, 10);
    nb_threads = count;
    pthread_barrier_init(&barrier, NULL, count);
    invent_types(&random);
    check(parsec_prof_init());
    for (int i = 0; i < count; i++) {
        threads[i] = (thread_t){.number = i, .random = next_random(&random)};
        check(-pthread_create(&handles[i], NULL, run, &threads[i]));
    }
    for (int i = 0; i < count; i++) {
        pthread_join(handles[i], NULL);
        fputs(threads[i].text, stdout);
        free(threads[i].text);
    }
    check(parsec_prof_fini());
    return 0;
}
