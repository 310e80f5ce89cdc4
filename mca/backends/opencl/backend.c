/* Puts the backend between the program and OpenCL, whether it is preloaded or loaded as a layer. */
#include "mca/backends/common/backend.h"
#include "base/threads/atomic.h"
#include "base/threads/thread.h"
#include "mca/backends/common/call_sites.h"
#include "mca/backends/opencl/opencl.h"

#include <stdbool.h>
#include <string.h>

/* ---- The spans of the program's calls ---- */

/* A driver may call the public functions, and as a layer we see a preloaded call twice. */
static PP_THREAD_LOCAL unsigned depth;
static uint64_t nb_calls;

void host_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, pp_backend_start);
}

bool host_is_recording(void)
{
    return depth == 1 && parsec_prof_is_on();
}

parsec_prof_span_t host_begin(pp_lazy_type_t *type, const void *back)
{
    depth++;
    int key = host_is_recording() ? pp_lazy_type_key(type) : 0;
    if (key <= 0)
        return (parsec_prof_span_t){0};
    parsec_prof_string_t site = pp_call_site(back, type->name);
    return parsec_prof_begin(NULL, key, PARSEC_PROF_NO_TASKPOOL, pp_add_relaxed(&nb_calls, 1),
                             &site);
}

void host_end(const parsec_prof_span_t *span)
{
    parsec_prof_end(NULL, *span, NULL);
    depth--;
}

/* ---- The table of OpenCL's own functions, which is filled as they are needed ---- */

static void *functions[DRIVER_NB_SLOTS];

void *driver_function(size_t slot, const char *name)
{
    void *function = pp_load_acquire(&functions[slot]), *none = NULL;
    if (pp_likely(function))
        return function;
    function = pp_wrapped_function(name, "libOpenCL");
    /* A layer's table that came meanwhile wins. */
    bool is_first = __atomic_compare_exchange_n(&functions[slot], &none, function, false,
                                                __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return is_first ? function : none;
}

/* From now on, calls go to this table of `count` functions. */
static void driver_use(void *const *table, size_t count)
{
    for (size_t slot = 0; slot < count && slot < DRIVER_NB_SLOTS; slot++)
        pp_store_release(&functions[slot], table[slot]);
}

/* ---- The layer ---- */

/* Makes the library a layer of the ICD loader too (OPENCL_LAYERS), which reaches the programs that
 * look OpenCL's functions up with dlsym(). */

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
