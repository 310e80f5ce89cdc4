/* Fills the table, and forgets the functions of a library that is unloaded. */
#include "mca/backends/functions/table.h"

#include "base/symbols/objects.h"
#include "parsec_prof/host/message.h"

#include <dlfcn.h>

enum { MAX_FUNCTIONS = TABLE_SLOTS / 2 };

slot_t table_slots[TABLE_SLOTS];

static struct {
    uint32_t count, last;
} taken;

bool table_is_full(void)
{
    return pp_load_relaxed(&taken.count) >= MAX_FUNCTIONS;
}

static void list_slot(slot_t *slot)
{
    slot->earlier = pp_load_relaxed(&taken.last);
    /* Release: whoever follows the list reads `earlier`. */
    while (!__atomic_compare_exchange_n(&taken.last, &slot->earlier, slot - table_slots + 1, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
    if (pp_add_relaxed(&taken.count, 1) == MAX_FUNCTIONS - 1)
        parsec_prof_warn("functions: %d functions have run, and further ones are not recorded; "
                         "build less of the program with -finstrument-functions",
                         MAX_FUNCTIONS);
}

void table_put(uintptr_t function, int region)
{
    while (!table_is_full()) {
        slot_t *slot = table_slot(function);
        uintptr_t key = 0;
        if (__atomic_compare_exchange_n(&slot->key, &key, ~function, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            list_slot(slot);
        else if (key != function && key != ~function)
            continue;
        pp_store_relaxed(&slot->region, region);
        if (region == FUNCTION_IGNORED)
            pp_store_relaxed(&slot->key, function);
        return;
    }
}

static void forget_unloaded(void)
{
    segment_t loaded = {0};
    for (uint32_t next = pp_load_acquire(&taken.last); next; next = table_slots[next - 1].earlier) {
        slot_t *slot = &table_slots[next - 1];
        uintptr_t key = pp_load_relaxed(&slot->key), function = (intptr_t)key < 0 ? ~key : key;
        if (pp_load_relaxed(&slot->region) == FUNCTION_NEW ||
            function - loaded.start < loaded.size || segment_find((const void *)function, &loaded))
            continue;
        pp_store_relaxed(&slot->region, FUNCTION_NEW);
        pp_store_relaxed(&slot->key, ~function);
    }
}

/* The next library may get the same addresses. */
PARSEC_PROF_API int dlclose(void *handle)
{
    __typeof__(&dlclose) next = dlsym(RTLD_NEXT, "dlclose");
    int status = next ? next(handle) : 0;
    forget_unloaded();
    return status;
}
