/* The one workload that every tracer records; TRACER names the tracer's header.
 *
 * Usage: PROGRAM FOLDER cost|tail|plain events|tasks seq|random bare|payload THREADS SPANS
 *        PROGRAM FOLDER count
 * Each thread records SPANS spans. Prints name=value pairs, with times in ns for each event. */
#include TRACER

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

enum {
    SLICE_SPANS = 128,
    WARM_UP_SHARE = 5, /* the first fifth of a run touches the buffers, and is not the caller's */
    TASK_NS = 1000,
    CLOCK_READS = 20000,
    FINE_BITS = 6, /* the histogram has 64 buckets for each power of two */
    NB_BUCKETS = 64 << FINE_BITS
};

typedef enum { UNTRACED, TRACED, TIMED } style_t;

typedef struct {
    bool tasks, random_ids, payloads;
} shape_t;

/* A copy of this replays the same tasks. */
typedef struct {
    uint64_t random, id, result, counters[PAYLOAD_WORDS];
} source_t;

typedef struct {
    int64_t wall, cpu, sleeps;
} times_t;

typedef struct worker worker_t;

typedef struct {
    void (*pass)(worker_t *worker);
    shape_t shape;
    uint64_t slices, warm_up, task_steps;
    pthread_mutex_t attaching;
    pthread_barrier_t barrier;
} plan_t;

struct worker {
    _Alignas(128) plan_t *plan;
    pthread_t thread;
    unsigned index;
    writer_t writer;
    source_t source;
    /* After the warm-up: the CPU time that tracing added, and the time off the CPU, which is spent
     * waiting for the tracer or displaced by some other thread. */
    int64_t on_cpu, waiting, displaced;
    int64_t cpu, untraced_cpu; /* of the whole pass */
    uint64_t *calls;           /* a histogram of their durations */
};

/* ---- The work ---- */

HOT uint64_t mix(uint64_t value)
{
    value *= UINT64_C(0xD6E8FEB86659FD93);
    return value ^ value >> 32;
}

/* Not inlined, so that traced and untraced tasks run the very same instructions. When it ends
 * depends on what it computes, or the processor would run ahead and hide the next event in it. */
static __attribute__((noinline)) uint64_t compute(uint64_t value, uint64_t steps)
{
    for (uint64_t done = 0; done < 2 * steps; done += 1 + (value & 2))
        value = mix(value + steps);
    __asm__ volatile("" : "+r"(value) : : "memory");
    return value;
}

/* Like hardware counters, the words grow at different rates and by uneven amounts. */
HOT const uint64_t *next_payload(uint64_t *counters, uint64_t bits)
{
    static const uint64_t masks[PAYLOAD_WORDS] = {4095, 1023, 15, 1};
    for (int word = 0; word < PAYLOAD_WORDS; word++)
        counters[word] += bits >> 6 * word & masks[word];
    return counters;
}

static unsigned bucket_of(uint64_t ns)
{
    unsigned shift = 63 - FINE_BITS - __builtin_clzll(ns | 1 << FINE_BITS);
    return (shift << FINE_BITS) + (unsigned)(ns >> shift);
}

static uint64_t bucket_start(unsigned bucket)
{
    unsigned shift = bucket >> FINE_BITS ? (bucket >> FINE_BITS) - 1 : 0;
    return (uint64_t)(bucket - (shift << FINE_BITS)) << shift;
}

/* Unlike the bare cycle counter, the system's clock is ordered with the code that it times. */
HOT void event(worker_t *worker, writer_t *writer, style_t style, bool end, unsigned type,
               uint64_t id, const uint64_t *payload)
{
    uint64_t start = style == TIMED ? pp_monotonic() : 0;
    if (style == UNTRACED)
        __asm__ volatile("" : : "r"(type), "r"(id), "r"(payload) : "memory");
    else
        tracer_event(writer, end, type, id, payload);
    if (style == TIMED)
        worker->calls[bucket_of(pp_monotonic() - start)]++;
}

/* Sequential ids have one type, and random ids a random one. Tasks take 0.5 to 1.5 TASK_NS. */
HOT void spans(worker_t *worker, style_t style, shape_t shape)
{
    writer_t writer = worker->writer;
    source_t *source = &worker->source;
    uint64_t random = source->random, steps = worker->plan->task_steps;
    for (uint64_t n = source->id, last = source->id += SLICE_SPANS; n < last; n++) {
        random += UINT64_C(0x9E3779B97F4A7C15);
        uint64_t bits = mix(random ^ random >> 32), id = shape.random_ids ? bits : n;
        unsigned type = shape.random_ids ? bits % NB_TYPES : 0;
        event(worker, &writer, style, false, type, id,
              shape.payloads ? next_payload(source->counters, bits >> 4) : NULL);
        if (shape.tasks)
            source->result = compute(source->result, steps / 2 + ((bits >> 48) * steps >> 16));
        event(worker, &writer, style, true, type, id,
              shape.payloads ? next_payload(source->counters, bits >> 26) : NULL);
    }
    source->random = random;
}

/* Gives each shape a loop of its own, with no test of the shape left in it. */
HOT void slice(worker_t *worker, style_t style)
{
    shape_t shape = worker->plan->shape;
    switch (shape.tasks << 2 | shape.random_ids << 1 | shape.payloads) {
#define SHAPE(bits)                                                                                \
    case bits:                                                                                     \
        spans(worker, style, (shape_t){(bits)&4, (bits)&2, (bits)&1});                             \
        break
        SHAPE(0);
        SHAPE(1);
        SHAPE(2);
        SHAPE(3);
        SHAPE(4);
        SHAPE(5);
        SHAPE(6);
    default:
        spans(worker, style, (shape_t){true, true, true});
    }
}

static __attribute__((noinline)) void traced_slice(worker_t *worker)
{
    slice(worker, TRACED);
}

static __attribute__((noinline)) void untraced_slice(worker_t *worker)
{
    slice(worker, UNTRACED);
}

/* ---- The passes ---- */

static times_t now(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    int64_t cpu = (int64_t)pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    return (times_t){(int64_t)pp_monotonic(), cpu, usage.ru_nvcsw};
}

/* The times since `mark`, which moves to now: successive laps leave nothing out. */
static times_t lap(times_t *mark)
{
    times_t start = *mark, end = *mark = now();
    return (times_t){end.wall - start.wall, end.cpu - start.cpu, end.sleeps - start.sleeps};
}

static void trace_slices(worker_t *worker, uint64_t count)
{
    while (count-- > 0)
        traced_slice(worker);
}

static void add_off_cpu(worker_t *worker, times_t times)
{
    *(times.sleeps ? &worker->waiting : &worker->displaced) += times.wall - times.cpu;
}

/* Records without a break, so that the trace is what a program's would be. */
static void plain_pass(worker_t *worker)
{
    const plan_t *plan = worker->plan;
    trace_slices(worker, plan->warm_up);
    times_t mark = now();
    trace_slices(worker, plan->slices - plan->warm_up);
    times_t times = lap(&mark);
    worker->on_cpu = times.cpu;
    add_off_cpu(worker, times);
}

/* Runs each slice of tasks twice, traced and untraced, in alternating order. Changes in the
 * machine's speed fall on both alike, and the thread's CPU clock leaves out other programs. Every
 * slice counts, so a rare long flush is paid for in full. */
static void paired_pass(worker_t *worker)
{
    times_t mark = now();
    for (uint64_t n = 0; n < worker->plan->slices; n++) {
        source_t source = worker->source;
        times_t times[2] = {0};
        for (uint64_t turn = n; turn < n + 2; turn++) {
            worker->source = source;
            (turn % 2 ? traced_slice : untraced_slice)(worker);
            times[turn % 2] = lap(&mark);
        }
        worker->untraced_cpu += times[0].cpu;
        if (n < worker->plan->warm_up)
            continue;
        worker->on_cpu += times[1].cpu - times[0].cpu;
        add_off_cpu(worker, times[0]);
        add_off_cpu(worker, times[1]);
    }
}

static void tail_pass(worker_t *worker)
{
    trace_slices(worker, worker->plan->warm_up);
    for (uint64_t n = worker->plan->warm_up; n < worker->plan->slices; n++)
        slice(worker, TIMED);
}

/* ---- Running and reporting ---- */

static void pin(unsigned index)
{
    cpu_set_t allowed, chosen;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "list the cores");
    CPU_ZERO(&chosen);
    for (unsigned cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == index)
            CPU_SET(cpu, &chosen);
    require(sched_setaffinity(0, sizeof chosen, &chosen) == 0, "give each thread a core");
}

/* The first span is not timed: some tracers set a thread up on its first event. */
static void *work(void *argument)
{
    worker_t *worker = argument;
    plan_t *plan = worker->plan;
    const uint64_t *payload = plan->shape.payloads ? worker->source.counters : NULL;
    pin(worker->index);
    pthread_mutex_lock(&plan->attaching);
    tracer_attach(&worker->writer, worker->index);
    pthread_mutex_unlock(&plan->attaching);
    tracer_event(&worker->writer, false, 0, worker->source.id, payload);
    tracer_event(&worker->writer, true, 0, worker->source.id++, payload);
    pthread_barrier_wait(&plan->barrier); /* all are ready */
    pthread_barrier_wait(&plan->barrier); /* the process's CPU time has been read */
    times_t start = now();
    plan->pass(worker);
    worker->cpu = lap(&start).cpu;
    return NULL;
}

static void read_clock(uint64_t reads)
{
    uint64_t sum = 0;
    while (reads-- > 0)
        sum += pp_cycles();
    __asm__ volatile("" : : "r"(sum));
}

static void take_steps(uint64_t steps)
{
    compute(pp_cycles(), steps);
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The median of several short tries, which an interruption does not move. */
static double ns_for_each(void (*run)(uint64_t), uint64_t count)
{
    uint64_t tries[15];
    size_t nb_tries = sizeof tries / sizeof *tries;
    for (size_t i = 0; i < nb_tries; i++) {
        uint64_t start = pp_monotonic();
        run(count);
        tries[i] = pp_monotonic() - start;
    }
    qsort(tries, nb_tries, sizeof *tries, ascending);
    uint64_t median = tries[nb_tries / 2];
    return (double)median / (double)count;
}

/* The duration that one call in 10,000 reaches. */
static uint64_t tail_ns(const worker_t *workers, unsigned nb_threads, uint64_t nb_calls)
{
    uint64_t slower = 0;
    for (unsigned bucket = NB_BUCKETS; bucket-- > 0;) {
        for (unsigned i = 0; i < nb_threads; i++)
            slower += workers[i].calls[bucket];
        if (slower > nb_calls / 10000)
            return bucket_start(bucket);
    }
    return 0;
}

static void report(const worker_t *workers, unsigned nb_threads, int64_t process_cpu)
{
    const plan_t *plan = workers->plan;
    int64_t on_cpu = 0, waiting = 0, displaced = 0, untraced = 0, helpers = process_cpu;
    for (unsigned i = 0; i < nb_threads; i++) {
        on_cpu += workers[i].on_cpu;
        waiting += workers[i].waiting;
        displaced += workers[i].displaced;
        untraced += workers[i].untraced_cpu;
        helpers -= workers[i].cpu;
    }
    uint64_t per_slice = UINT64_C(2) * SLICE_SPANS * nb_threads;
    uint64_t timed = per_slice * (plan->slices - plan->warm_up);
    double events = (double)(per_slice * plan->slices) + 2.0 * nb_threads;
    /* The tasks were computed twice, and neither time is the tracer's. */
    printf("events=%.0f on_cpu=%f waiting=%f displaced=%f cpu=%f helpers=%f", events,
           (double)on_cpu / (double)timed, (double)waiting / (double)timed,
           (double)displaced / (double)timed, (double)(process_cpu - 2 * untraced) / events,
           (double)helpers / events);
    if (plan->pass == tail_pass)
        printf(" tail=%llu", (unsigned long long)tail_ns(workers, nb_threads, timed));
    printf(" clock=%f\n", ns_for_each(read_clock, CLOCK_READS));
}

static void run(const char *folder, plan_t *plan, unsigned nb_threads)
{
    worker_t *workers = aligned_alloc(_Alignof(worker_t), nb_threads * sizeof *workers);
    uint64_t(*calls)[NB_BUCKETS] = calloc(nb_threads, sizeof *calls);
    require(workers && calls, "allocate memory");
    pthread_barrier_init(&plan->barrier, NULL, nb_threads + 1);
    tracer_open(folder, plan->shape.payloads);
    for (unsigned i = 0; i < nb_threads; i++) {
        source_t source = {.random = mix(i + 1), .id = i * (plan->slices * SLICE_SPANS + 1)};
        workers[i] = (worker_t){.plan = plan, .index = i, .source = source, .calls = calls[i]};
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0, "start threads");
    }
    pthread_barrier_wait(&plan->barrier);
    uint64_t start = pp_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    pthread_barrier_wait(&plan->barrier);
    for (unsigned i = 0; i < nb_threads; i++)
        pthread_join(workers[i].thread, NULL);
    tracer_close();
    report(workers, nb_threads, (int64_t)(pp_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - start));
    free(calls);
    free(workers);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[2], "count") == 0)
        return printf("events=%llu\n", (unsigned long long)tracer_count(argv[1])) < 0;
    unsigned long nb_threads = argc == 8 ? strtoul(argv[6], NULL, 10) : 0;
    uint64_t slices = argc == 8 ? strtoull(argv[7], NULL, 10) / SLICE_SPANS : 0;
    if (nb_threads == 0 || nb_threads > CPU_SETSIZE || slices == 0) {
        fprintf(stderr,
                "usage: %s FOLDER cost|tail|plain events|tasks seq|random bare|payload THREADS "
                "SPANS\n       %s FOLDER count\n",
                argv[0], argv[0]);
        return 2;
    }
    plan_t plan = {.pass = plain_pass,
                   .shape = {strcmp(argv[3], "tasks") == 0, strcmp(argv[4], "random") == 0,
                             strcmp(argv[5], "payload") == 0},
                   .slices = slices,
                   .warm_up = slices / WARM_UP_SHARE,
                   .task_steps = (uint64_t)(TASK_NS / ns_for_each(take_steps, 100000)),
                   .attaching = PTHREAD_MUTEX_INITIALIZER};
    if (strcmp(argv[2], "tail") == 0)
        plan.pass = tail_pass;
    else if (strcmp(argv[2], "cost") == 0 && plan.shape.tasks)
        plan.pass = paired_pass;
    run(argv[1], &plan, (unsigned)nb_threads);
    return 0;
}
