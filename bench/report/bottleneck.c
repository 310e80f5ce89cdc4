/* Four programs that each have one bottleneck, on real threads, processes and clocks. Each takes
 * about a tenth of a second. Usage: bench_report_bottleneck chain|tiny|uneven|chatty [--mca ...] */
#include "contrib/examples/cholesky/pool.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 8 << 20 };

typedef struct {
    int rank, socket;
    int task_class, exchange;
    char *buffer;
} peer_t;

static void compute(void *context, const void *parameters)
{
    (void)context;
    uint64_t end = parsec_prof_now() + *(const uint64_t *)parameters;
    while (parsec_prof_now() < end)
        continue;
}

/* Each step has small tasks beside it, but needs the step before. */
static void run_chain(pool_t *pool)
{
    int step_class = parsec_prof_task_class("step", NULL);
    int side_class = parsec_prof_task_class("side", NULL);
    pool_task_t *before = NULL;
    for (int i = 0; i < 20; i++) {
        pool_task_t *step = pool_add(pool, step_class, compute, &(uint64_t){5000000}, 8);
        pool_order(before, step);
        pool_order(before, pool_add(pool, side_class, compute, &(uint64_t){100000}, 8));
        before = step;
    }
}

/* There is parallelism enough, but a task does less than it takes to hand it out. */
static void run_tiny(pool_t *pool)
{
    enum { WIDTH = 500, DEPTH = 100 };
    static pool_task_t *layers[2][WIDTH];
    int task_class = parsec_prof_task_class("tiny", NULL);
    for (int depth = 0; depth < DEPTH; depth++)
        for (int i = 0; i < WIDTH; i++) {
            pool_task_t *task = pool_add(pool, task_class, compute, &(uint64_t){0}, 8);
            pool_order(layers[depth % 2][i], task);
            pool_order(layers[depth % 2][(i + 1) % WIDTH], task);
            layers[!(depth % 2)][i] = task;
        }
}

static void run_task(const peer_t *peer, uint64_t id, uint64_t nanoseconds)
{
    parsec_prof_task_t task = parsec_prof_task_make(peer->task_class, 1, id, NULL);
    parsec_prof_task_begin(&task);
    compute(NULL, &nanoseconds);
    parsec_prof_task_end(&task);
}

/* Passes the result of task `from` on `sender` to task `to` on the other rank. */
static void pass_on(const peer_t *peer, int sender, uint64_t from, uint64_t to, size_t size)
{
    parsec_prof_span_t span = parsec_prof_begin(NULL, peer->exchange, 1, from, NULL);
    ssize_t done = peer->rank == sender ? send(peer->socket, peer->buffer, size, 0)
                                        : recv(peer->socket, peer->buffer, size, MSG_WAITALL);
    parsec_prof_end(NULL, span, NULL);
    if (done != (ssize_t)size)
        exit(1);
    if (peer->rank != sender)
        parsec_prof_task_dependency_across((parsec_prof_span_t){from, peer->task_class, 1}, sender,
                                           (parsec_prof_span_t){to, peer->task_class, 1},
                                           peer->rank, size);
}

/* Independent tasks, nearly all on rank 1, and a sum of their results on rank 0. */
static void run_uneven(const peer_t *peer)
{
    enum { SUM = 1000 };
    uint64_t count = peer->rank ? 100 : 10;
    for (uint64_t id = 0; id < count; id++)
        run_task(peer, id, 1000000);
    pass_on(peer, 1, 99, SUM, 8);
    if (peer->rank == 0)
        run_task(peer, SUM, 1000);
}

/* The ranks take turns at a short task on a large buffer. */
static void run_chatty(const peer_t *peer)
{
    for (uint64_t id = 0; id < 40; id++) {
        if (id)
            pass_on(peer, !(id % 2), id - 1, id, MESSAGE_BYTES);
        if ((int)(id % 2) == peer->rank)
            run_task(peer, id, 20000);
    }
}

static int on_two_ranks(void (*program)(const peer_t *))
{
    int sockets[2], status = 0;
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) ? -1 : fork();
    if (child < 0)
        return 1;
    peer_t peer = {.rank = !child, .socket = sockets[!child], .buffer = calloc(MESSAGE_BYTES, 1)};
    close(sockets[!!child]);
    parsec_prof_set_rank(peer.rank, 2, "bottleneck");
    parsec_prof_pins_init(0);
    peer.task_class = parsec_prof_task_class("compute", NULL);
    peer.exchange = parsec_prof_type("exchange", PARSEC_PROF_ROLE_COMMUNICATION, NULL);
    char token = 0;
    bool together = write(peer.socket, &token, 1) == 1 && read(peer.socket, &token, 1) == 1;
    if (together && peer.buffer)
        program(&peer);
    free(peer.buffer);
    if (child)
        waitpid(child, &status, 0);
    return parsec_prof_pins_fini() || !together || status;
}

static int on_a_pool(void (*program)(pool_t *))
{
    parsec_prof_pins_init(0);
    pool_t *pool = pool_new("bottleneck", 2, NULL);
    program(pool);
    pool_run(pool);
    return parsec_prof_pins_fini() != 0;
}

int main(int argc, char **argv)
{
    parsec_prof_param_take_args(&argc, argv);
    const char *name = argc == 2 ? argv[1] : "";
    if (!strcmp(name, "chain") || !strcmp(name, "tiny"))
        return on_a_pool(*name == 'c' ? run_chain : run_tiny);
    if (!strcmp(name, "uneven") || !strcmp(name, "chatty"))
        return on_two_ranks(*name == 'u' ? run_uneven : run_chatty);
    fputs("Usage: bench_report_bottleneck chain|tiny|uneven|chatty [--mca NAME VALUE]...\n",
          stderr);
    return 2;
}
