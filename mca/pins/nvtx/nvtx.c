/* nvtx: regions and tasks as NVTX ranges, for Nsight. */
#include "mca/common/ranges.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* NVTX 3 has no library: a profiler names its own, which fills in our tables of calls. Every table
 * is offered, as a profiler may give up if one is missing, but only two entries are called. */
enum { VERSION = 3, EXPORT_CALLBACKS = 1, EXPORT_VERSION = 3 };
enum { CORE = 1, CORE_RANGE_PUSH_A = 9, CORE_RANGE_POP = 11, NB_TABLES = 7, MAX_ENTRIES = 16 };

typedef void (*function_t)(void);

/* Of the tables for core, CUDA, OpenCL, the CUDA runtime, domains and locks. Entry 0 is unused. */
static const unsigned sizes[NB_TABLES] = {0, 16, 9, 15, 7, 16, 7};
static function_t functions[NB_TABLES][MAX_ENTRIES];
static function_t *tables[NB_TABLES][MAX_ENTRIES + 1];

static int give_table(unsigned which, function_t ***table, unsigned *size)
{
    if (which == 0 || which >= NB_TABLES)
        return 0;
    for (unsigned i = 1; i < sizes[which]; i++)
        tables[which][i] = &functions[which][i];
    if (table)
        *table = tables[which];
    if (size)
        *size = sizes[which];
    return 1;
}

static void ignore_version(uint32_t version)
{
    (void)version;
}

static const void *give_export(uint32_t which)
{
    static const struct {
        size_t size;
        int (*give_table)(unsigned, function_t ***, unsigned *);
    } callbacks = {sizeof callbacks, give_table};
    static const struct {
        size_t size;
        uint32_t version, reserved;
        void (*take_version)(uint32_t);
    } version = {sizeof version, VERSION, 0, ignore_version};
    if (which == EXPORT_CALLBACKS)
        return &callbacks;
    return which == EXPORT_VERSION ? &version : NULL;
}

/* Loads the profiler's library, the first time. Returns NULL, or what went wrong. */
static const char *nvtx_inject(const char *path, pp_range_calls_t *calls)
{
    static bool is_injected;
    if (!is_injected) {
        void *library = dlopen(path, RTLD_LAZY);
        void *start = library ? dlsym(library, "InitializeInjectionNvtx2") : NULL;
        if (!start)
            return dlerror();
        is_injected = ((int (*)(const void *(*)(uint32_t)))start)(give_export) != 0;
    }
    *calls = (pp_range_calls_t){(int (*)(const char *))functions[CORE][CORE_RANGE_PUSH_A],
                                (int (*)(void))functions[CORE][CORE_RANGE_POP]};
    return is_injected && calls->push && calls->pop ? NULL : "it takes no ranges";
}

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
    pp_range_calls_t calls = {0};
    const char *problem = nvtx_inject(tool, &calls);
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
