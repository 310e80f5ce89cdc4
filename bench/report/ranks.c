/* Records a message-passing run that never ran. In each step, every rank computes, passes a message
 * to the next, and joins a reduction. Rank 1 computes for twice as long as the others.
 * Usage: bench_report_ranks RANKS STEPS. It prints the number of events. */
#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMPUTE_NS = 40000, CALL_NS = 1000, SLOW_RANK = 1 };

typedef struct {
    int32_t peer;
    parsec_prof_string_t site;
    int64_t communicator, round;
} call_t;

static int define(const char *name, unsigned kind)
{
    parsec_prof_type_spec_t spec = {
        sizeof spec, name,
        .fields = "peer{int32_t};site{string};communicator{int64_t};round{int64_t}",
        .role = PARSEC_PROF_ROLE_COMMUNICATION, .flags = PARSEC_PROF_TYPE_CALL | kind};
    return parsec_prof_type_define(&spec);
}

static uint64_t compute_time(int rank)
{
    return rank == SLOW_RANK ? 2 * COMPUTE_NS : COMPUTE_NS;
}

static void record_step(parsec_prof_stream_t *stream, int rank, int nb_ranks, int step,
                        uint64_t origin)
{
    static int exchange, reduce, site;
    if (!site) {
        exchange = define("exchange", 0);
        reduce = define("reduce", PARSEC_PROF_KIND_ALL_TO_ALL);
        site = parsec_prof_string("step (ranks.c:1)");
    }
    uint64_t length = compute_time(SLOW_RANK) + 4 * (uint64_t)CALL_NS,
             begin = origin + step * length;
    int left = (rank + nb_ranks - 1) % nb_ranks, right = (rank + 1) % nb_ranks;
    uint64_t sent = begin + compute_time(rank), needed = begin + compute_time(left);
    call_t call = {right, site, 0, step};
    parsec_prof_stream_set_time(stream, sent);
    parsec_prof_span_t span = parsec_prof_begin(stream, exchange, 0, 0, &call);
    parsec_prof_send(stream, span, right, 0, 0, 8);
    uint64_t received = (sent > needed ? sent : needed) + CALL_NS;
    parsec_prof_stream_set_time(stream, received);
    parsec_prof_receive(stream, span, left, 0, 0, 8);
    parsec_prof_end(stream, span, NULL);
    parsec_prof_stream_set_time(stream, received + CALL_NS);
    span = parsec_prof_begin(stream, reduce, 0, 0, &call);
    parsec_prof_stream_set_time(stream, begin + length);
    parsec_prof_end(stream, span, NULL);
}

static int record_rank(int rank, int nb_ranks, int nb_steps, uint64_t origin)
{
    parsec_prof_param_set("profile_topology", "off");
    if (parsec_prof_set_rank(rank, nb_ranks, "ranks") < 0 || parsec_prof_init() < 0)
        return 1;
    parsec_prof_stream_t *stream = parsec_prof_stream_open("rank", PARSEC_PROF_STREAM_WORKER,
                                                           PARSEC_PROF_STREAM_SUPPLIED_TIME);
    for (int step = 0; step < nb_steps; step++)
        record_step(stream, rank, nb_ranks, step, origin);
    return parsec_prof_fini() < 0;
}

int main(int argc, char **argv)
{
    enum { EVENTS_IN_A_STEP = 6 };
    int nb_ranks = argc == 3 ? atoi(argv[1]) : 0, nb_steps = argc == 3 ? atoi(argv[2]) : 0;
    if (nb_ranks < 2 || nb_steps < 1)
        return 2;
    uint64_t origin = parsec_prof_now() + UINT64_C(3600000000000); /* after every rank's start */
    for (int rank = 0, status; rank < nb_ranks; rank++) {
        if (fork() == 0)
            return record_rank(rank, nb_ranks, nb_steps, origin);
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    printf("%lld\n", (long long)EVENTS_IN_A_STEP * nb_ranks * nb_steps);
    return 0;
}
