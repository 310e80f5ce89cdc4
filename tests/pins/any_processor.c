/* Preloaded, this lets PAPI's perf_event component run on a processor that libpfm does not know, by
 * passing the kernel's generic counters off as the processor's. PAPI and the counts stay real. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>

__attribute__((visibility("default"))) pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu,
                                                                  pfm_pmu_info_t *output)
{
    /* Not RTLD_NEXT, which misses a library that a module brought in. */
    static __typeof__(&pfm_get_pmu_info) real;
    if (!real)
        real = (__typeof__(real))dlsym(dlopen("libpfm.so.4", RTLD_NOW), "pfm_get_pmu_info");
    pfm_err_t status = real(pmu, output);
    if (status == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT) {
        output->type = PFM_PMU_TYPE_CORE;
        output->num_cntrs = 8;
        output->num_fixed_cntrs = 0;
    }
    return status;
}
