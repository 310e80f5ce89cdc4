/* Asks PINS for what it cannot record, in each of the traces "first" and "second". The argument
 * says what: regions or phases that are too deep, a region's name, or a task's class. */
#include <parsec_prof/pins.h>
#include <string.h>

static void nest_regions(void)
{
    int region = parsec_prof_region("excluded");
    for (int i = 0; i <= PARSEC_PROF_MAX_REGION_DEPTH; i++)
        parsec_prof_region_enter(region);
    for (int i = 0; i <= PARSEC_PROF_MAX_REGION_DEPTH; i++)
        parsec_prof_region_leave(region);
}

static void nest_phases(void)
{
    enum { DEPTH = 70000 };
    for (int i = 0; i < DEPTH; i++)
        parsec_prof_phase_begin(PARSEC_PROF_PHASE_RELEASE_DEPS, NULL);
    for (int i = 0; i < DEPTH; i++)
        parsec_prof_phase_end(PARSEC_PROF_PHASE_RELEASE_DEPS, NULL);
}

static void use_long_name(void)
{
    static char name[PARSEC_PROF_MAX_NAME + 2];
    memset(name, 'a', sizeof name - 1);
    parsec_prof_region_begin(name);
    parsec_prof_region_end(name);
}

static void use_unknown_class(void)
{
    parsec_prof_task_t task = parsec_prof_task_make(4321, 0, 0, NULL);
    parsec_prof_task_begin(&task);
    parsec_prof_task_end(&task);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    parsec_prof_param_set("pins", "task_profiler");
    parsec_prof_param_set("profile_exclude", "excluded");
    for (int i = 0; i < 2; i++) {
        parsec_prof_param_set("profile_filename", i ? "second" : "first");
        parsec_prof_pins_init(0);
        if (strcmp(what, "regions") == 0)
            nest_regions();
        else if (strcmp(what, "phases") == 0)
            nest_phases();
        else if (strcmp(what, "name") == 0)
            use_long_name();
        else
            use_unknown_class();
        parsec_prof_pins_fini();
    }
    return 0;
}
