/* roctx: regions and tasks as ROCTx ranges, for rocprof. */
#include "mca/common/ranges.h"

static const parsec_prof_param_t params[] = {
    {"pins_roctx_library", "", "The library with roctxRangePushA, if it is not found by itself."},
    {0}};

static int init(const parsec_prof_module_api_t *api, void **state)
{
    (void)state;
    /* rocprofv3 listens to the first, and earlier profilers to the second. */
    static const char *const libraries[] = {"librocprofiler-sdk-roctx.so.1", "libroctx64.so.4",
                                            "/opt/rocm/lib/librocprofiler-sdk-roctx.so",
                                            "/opt/rocm/lib/libroctx64.so", NULL};
    return pp_ranges_load(api, &(pp_range_tool_t){"roctx", params[0].name, "roctxRangePushA",
                                                  "roctxRangePop", libraries});
}

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("roctx"), .help = "Shows regions and tasks to rocprof, as ROCTx ranges.",
    .params = params, .init = init, PP_RANGES_CALLBACKS};
