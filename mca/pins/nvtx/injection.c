/* The application's side of NVTX's injection interface. Every table is offered, since a profiler
 * may give up where one is missing, but only two entries are ever called. */
#include "mca/pins/nvtx/injection.h"

#include <dlfcn.h>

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

const char *pp_nvtx_inject(const char *path, pp_range_calls_t *calls)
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
