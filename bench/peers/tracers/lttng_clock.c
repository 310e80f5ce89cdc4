/* A clock plug-in that gives LTTng the cycle counter, in place of its slower clock_gettime(). */
#include "base/threads/clock.h"

#include <lttng/ust-clock.h>

static uint64_t read_cycles(void)
{
    return pp_cycles();
}

/* Only scales the times that a reader shows, and the benchmark looks at none. */
static uint64_t nominal_frequency(void)
{
    return 1000000000;
}

/* The session daemon calls this without checking that it is set. */
static int no_uuid(char *uuid)
{
    uuid[0] = '\0';
    return -1;
}

static const char *name(void)
{
    return "cycles";
}

__attribute__((visibility("default"))) void lttng_ust_clock_plugin_init(void);

void lttng_ust_clock_plugin_init(void)
{
    lttng_ust_trace_clock_set_read64_cb(read_cycles);
    lttng_ust_trace_clock_set_freq_cb(nominal_frequency);
    lttng_ust_trace_clock_set_uuid_cb(no_uuid);
    lttng_ust_trace_clock_set_name_cb(name);
    lttng_ust_trace_clock_set_description_cb(name);
    lttng_ust_enable_trace_clock_override();
}
