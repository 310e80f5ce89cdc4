/* nvtx: regions and tasks as NVTX ranges, for Nsight. */
#include "mca/pins/nvtx/injection.h"

#include <errno.h>
#include <stdlib.h>

static const parsec_prof_param_t params[] = {
    {"pins_nvtx_library", "", "The library with nvtxRangePushA, if it is not found by itself."},
    {0}};

static int init(const parsec_prof_module_api_t *api, void **state)
{
    (void)state;
    static const char *const libraries[] = {"libnvToolsExt.so.1", "libnvtx3interop.so.1",
                                            "/usr/local/cuda/lib64/libnvToolsExt.so", NULL};
    const char *tool = secure_getenv("NVTX_INJECTION64_PATH");
    if (!tool || !*tool || api->param_get(params[0].name, &(char){0}, 1) > 0)
        return pp_ranges_load(api, &(pp_range_tool_t){"nvtx", params[0].name, "nvtxRangePushA",
                                                      "nvtxRangePop", libraries});
    pp_range_calls_t calls;
    const char *problem = pp_nvtx_inject(tool, &calls);
    if (problem) {
        api->warn("nvtx: cannot use %.600s, which NVTX_INJECTION64_PATH names: %s", tool, problem);
        return -ENOENT;
    }
    pp_ranges_use(calls);
    return 0;
}

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("nvtx"), .help = "Shows regions and tasks to Nsight, as NVTX ranges.",
    .params = params, .init = init, PP_RANGES_CALLBACKS};
