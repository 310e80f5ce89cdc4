/* A host that uses PAPI itself, and has a counter of its own, sde:::host::items. Task n adds n to
 * it. It fails if PAPI fails for it. The argument says when it counts with PAPI:
 *
 *   before     from before PINS starts until after it ends
 *   after      from after its first task until PINS has ended
 *   shutdown   as before, but PAPI is shut down from after task 2 until after task 3
 *   early      as before, but it shuts PAPI down after the last task, before PINS ends
 *   over       only before PINS starts, and it has shut PAPI down by then
 */
#include <papi.h>
#include <parsec_prof/pins.h>
#include <sde_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long long items;

static void check(int status, const char *what)
{
    if (status < 0) {
        fprintf(stderr, "host: %s: %s\n", what, PAPI_strerror(status));
        exit(1);
    }
}

static int start_counting(void)
{
    int set = PAPI_NULL;
    check(PAPI_library_init(PAPI_VER_CURRENT), "init");
    check(PAPI_create_eventset(&set), "create");
    check(PAPI_add_named_event(set, "perf::TASK-CLOCK"), "add");
    check(PAPI_start(set), "start");
    return set;
}

static void stop_counting(int set)
{
    long long time = 0;
    check(PAPI_stop(set, &time), "stop");
    check(time >= 1000000 ? 0 : PAPI_EMISC, "the count is too low");
    PAPI_shutdown();
}

static void work(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 200; clock() < end;)
        continue;
}

static void run_task(int id)
{
    parsec_prof_task_t task = parsec_prof_task_make(parsec_prof_task_class("T", NULL), 0, id, NULL);
    parsec_prof_task_begin(&task);
    work();
    items += id;
    parsec_prof_task_end(&task);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    papi_sde_register_counter(papi_sde_init("host"), "items", PAPI_SDE_RO | PAPI_SDE_DELTA,
                              PAPI_SDE_long_long, &items);
    int after = strcmp(argv[1], "after") == 0, shutdown = strcmp(argv[1], "shutdown") == 0;
    int set = after ? PAPI_NULL : start_counting();
    int over = strcmp(argv[1], "over") == 0;
    if (over) {
        work();
        stop_counting(set);
    }
    parsec_prof_pins_init(0);
    for (int id = 1; id <= 4; id++) {
        run_task(id);
        if (shutdown && id == 2)
            stop_counting(set);
        if ((after && id == 1) || (shutdown && id == 3))
            set = start_counting();
    }
    int early = strcmp(argv[1], "early") == 0;
    if (early)
        stop_counting(set);
    int status = parsec_prof_pins_fini();
    if (!early && !over)
        stop_counting(set);
    return status == 0 ? 0 : 1;
}
