/* Records spans on two streams, and ends as it is told, with one span still open unless it
 * finishes. Usage: steady_host SPANS finish|kill. It prints what finalisation returned, and the
 * counts. */
#include <inttypes.h>
#include <parsec_prof.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    parsec_prof_init();
    int step = parsec_prof_type("step", PARSEC_PROF_ROLE_TASK, "cube{uint64_t}");
    int whole = parsec_prof_type("whole run", PARSEC_PROF_ROLE_REGION, NULL);
    parsec_prof_stream_t *streams[] = {
        parsec_prof_stream_open("even", PARSEC_PROF_STREAM_WORKER, 0),
        parsec_prof_stream_open("odd", PARSEC_PROF_STREAM_WORKER, 0)};
    parsec_prof_span_t run = parsec_prof_begin(streams[0], whole, 0, 42, NULL);
    for (uint64_t id = 0, count = strtoull(argv[1], NULL, 10); id < count; id++) {
        uint64_t cube = id * id * id;
        parsec_prof_stream_t *stream = streams[id % 2];
        parsec_prof_end(stream, parsec_prof_begin(stream, step, 1, id, NULL), &cube);
    }
    if (strcmp(argv[2], "kill") == 0)
        raise(SIGKILL);
    parsec_prof_end(streams[0], run, NULL);
    int status = parsec_prof_fini();
    parsec_prof_stats_t stats = {.size = sizeof stats};
    parsec_prof_trace_stats(&stats);
    printf("%d %" PRIu64 " %" PRIu64 "\n", status, stats.written, stats.dropped);
    return 0;
}
