/* Preloaded, this lets PAPI's perf_event component run on a processor that libpfm does not know, by
 * passing the kernel's generic counters off as the processor's. PAPI and the counts stay real.
 * It hides the uncore counters, with which PAPI can crash when it starts a second time.
 * With CAN_ATTACH set, PAPI_attach() also works where there are no hardware counters. With
 * TELL_ATTACHED, a counter that is attached to a thread is reported on standard output. */
#include "perf_open.h"

#include <perfmon/pfmlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool knows_processor(__typeof__(&pfm_get_pmu_info) get_info)
{
    for (int pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        if (get_info(pmu, &info) == PFM_SUCCESS && info.is_present &&
            info.type == PFM_PMU_TYPE_CORE)
            return true;
    }
    return false;
}

__attribute__((visibility("default"))) pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu,
                                                                  pfm_pmu_info_t *output)
{
    /* Not RTLD_NEXT, which misses a library that a module brought in. */
    static __typeof__(&pfm_get_pmu_info) real;
    if (!real)
        real = (__typeof__(real))dlsym(dlopen("libpfm.so.4", RTLD_NOW), "pfm_get_pmu_info");
    pfm_err_t status = real(pmu, output);
    if (status == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT && !knows_processor(real)) {
        output->type = PFM_PMU_TYPE_CORE;
        output->num_cntrs = 8;
        output->num_fixed_cntrs = 0;
    }
    if (status == PFM_SUCCESS && output->type == PFM_PMU_TYPE_UNCORE)
        output->is_present = 0;
    return status;
}

/* PAPI_attach() tries its permission by opening the instruction counter. */
static void change_counter(struct perf_event_attr *event, pid_t thread, long *cpu)
{
    (void)cpu;
    if (getenv("CAN_ATTACH") && event->type == PERF_TYPE_HARDWARE &&
        event->config == PERF_COUNT_HW_INSTRUCTIONS)
        event->type = PERF_TYPE_SOFTWARE;
    if (getenv("TELL_ATTACHED") && thread > 0)
        puts("attached");
}
