/* The table of OpenCL's own functions, filled as they are needed. */
#include "mca/backends/opencl/driver.h"

#include "base/threads/atomic.h"
#include "mca/backends/common/wrapped.h"

#include <stdbool.h>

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

void driver_use(void *const *table, size_t count)
{
    for (size_t slot = 0; slot < count && slot < DRIVER_NB_SLOTS; slot++)
        pp_store_release(&functions[slot], table[slot]);
}
