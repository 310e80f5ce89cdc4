/* Makes the library a layer of the ICD loader too (OPENCL_LAYERS), which reaches the programs that
 * look OpenCL's functions up with dlsym(). */
#include "mca/backends/opencl/driver.h"

#include <string.h>

#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

#define SPECIAL(name) .name = (name),
#define CALL(name, ...) SPECIAL(name)
#define CREATE(name, ...) SPECIAL(name)
#define COMMAND(name, ...) SPECIAL(name)
#define MAPPING(name, ...) SPECIAL(name)

/* The loader fills what is missing from the next layer's table. */
static const cl_icd_dispatch wrappers = {
#include "mca/backends/opencl/calls.def"
};

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                               cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    /* Named twice, we would be our own next layer. */
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret ||
        target_dispatch->clFinish == clFinish)
        return CL_INVALID_VALUE;
    driver_use((void *const *)target_dispatch, num_entries);
    *num_entries_ret = DRIVER_NB_SLOTS;
    *layer_dispatch_ret = &wrappers;
    return CL_SUCCESS;
}
