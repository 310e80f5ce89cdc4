/* bulky_host N: records N spans that do not pack well, and prints the events written and dropped.
 */
#include <inttypes.h>
#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    parsec_prof_init();
    int type = parsec_prof_type("task", PARSEC_PROF_ROLE_TASK, "noise{uint64_t}");
    uint64_t noise = 1;
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--) {
        noise = noise * UINT64_C(6364136223846793005) + 1;
        parsec_prof_end(NULL, parsec_prof_begin(NULL, type, 0, noise, &noise), &noise);
    }
    parsec_prof_fini();
    parsec_prof_stats_t stats = {.size = sizeof stats};
    parsec_prof_trace_stats(&stats);
    printf("%" PRIu64 " %" PRIu64 "\n", stats.written, stats.dropped);
    return 0;
}
