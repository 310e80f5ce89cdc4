/* Compares the mean duration of each class with the cost of reading the counters. */
#include "mca/pins/papi/short_tasks.h"

#include <stdio.h>

enum { MIN_READS = 10, MIN_SPANS = 10, MAX_NAMED = 8 };

/* Without memory the class just goes unjudged. */
static void add(pp_class_times_t *times, const pp_class_time_t *more)
{
    size_t index = more->class->index;
    if (!pp_array_extend(times, index + 1))
        return;
    pp_class_time_t *sum = &times->items[index];
    sum->class = more->class;
    sum->spans += more->spans;
    sum->duration += more->duration;
    sum->read_cost += more->read_cost;
}

void pp_class_times_add(pp_class_times_t *times, const parsec_prof_class_info_t *class,
                        uint64_t duration, uint64_t read_cost)
{
    if (class)
        add(times, &(pp_class_time_t){class, 1, duration, read_cost});
}

void pp_class_times_absorb(pp_class_times_t *times, pp_class_times_t *from)
{
    for (size_t i = 0; i < from->count; i++)
        if (from->items[i].class)
            add(times, &from->items[i]);
    pp_array_free(from);
}

void pp_class_times_judge(pp_class_times_t *times, const parsec_prof_module_api_t *api)
{
    char names[MAX_NAMED * 128] = "";
    size_t used = 0, nb_short = 0;
    double read_cost = 0;
    for (size_t i = 0; i < times->count; i++) {
        const pp_class_time_t *sum = &times->items[i];
        if (sum->spans < MIN_SPANS || sum->duration >= MIN_READS * sum->read_cost)
            continue;
        read_cost = (double)sum->read_cost / (double)sum->spans;
        if (nb_short++ < MAX_NAMED)
            used +=
                snprintf(names + used, sizeof names - used, "%s%.80s (%.1f us)", used ? ", " : "",
                         sum->class->name, (double)sum->duration / (double)sum->spans / 1e3);
    }
    if (nb_short > MAX_NAMED)
        snprintf(names + used, sizeof names - used, " and %zu more", nb_short - MAX_NAMED);
    if (nb_short > 0)
        api->warn("papi: these classes are too short to measure well, as their counters include a "
                  "read of %.1f us: %s. A rate such as F100 in pins_papi_event slows them less",
                  read_cost / 1e3, names);
    pp_array_free(times);
}
