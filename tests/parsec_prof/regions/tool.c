/* Stands in for the libraries of NVTX, ROCTx and HPCToolkit, and for a profiler that NVTX 3 would
 * inject. It says on standard error what it is asked to do. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

static _Thread_local int depth;

static int push(const char *tool, const char *name)
{
    fprintf(stderr, "tool: %s push %d %s\n", tool, depth, name);
    return depth++;
}

static int pop(const char *tool)
{
    fprintf(stderr, "tool: %s pop %d\n", tool, --depth);
    return depth;
}

#define RANGES(tool)                                                                               \
    int tool##RangePushA(const char *name)                                                         \
    {                                                                                              \
        return push(#tool, name);                                                                  \
    }                                                                                              \
    int tool##RangePop(void)                                                                       \
    {                                                                                              \
        return pop(#tool);                                                                         \
    }
RANGES(nvtx)
RANGES(roctx)
RANGES(injected)

void hpctoolkit_sampling_start(void)
{
    fputs("tool: start\n", stderr);
}

void hpctoolkit_sampling_stop(void)
{
    fputs("tool: stop\n", stderr);
}

typedef void (*function_t)(void);

/* Like a real profiler, it writes to every entry of every table. */
int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t))
{
    const struct {
        size_t size;
        int (*get_table)(int module, function_t ***table, unsigned *size);
    } *callbacks = get_export(1);
    const struct {
        size_t size;
        uint32_t version;
    } *version = get_export(3);
    if (!callbacks || callbacks->size < sizeof *callbacks || !version || version->version != 3)
        return 0;
    function_t **table;
    unsigned size;
    for (int module = 6; module > 0; module--) {
        if (!callbacks->get_table(module, &table, &size))
            return 0;
        for (unsigned i = 1; i < size; i++)
            *table[i] = NULL;
    }
    *table[9] = (function_t)injectedRangePushA;
    *table[11] = (function_t)injectedRangePop;
    return 1;
}
