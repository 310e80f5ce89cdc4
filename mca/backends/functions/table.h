/* Each function's region, by its address. Reading takes no lock. */
#ifndef PP_BACKENDS_FUNCTIONS_TABLE_H
#define PP_BACKENDS_FUNCTIONS_TABLE_H

#include "base/threads/atomic.h"

#include <stdbool.h>
#include <stdint.h>

/* ---- table.c ---- */

enum { TABLE_SLOTS = 1 << 19 };

/* In place of a region. */
enum { FUNCTION_NEW = 0, FUNCTION_IGNORED = -1 };

/* Added to a region: some call of the function has only been counted, and so has no frame. */
enum { FUNCTION_COUNTED = 1 << 30 };

/* The key is 0 in a free slot, the address of a function that is ignored, and the complement of
 * any other's. So one comparison dismisses a call that the filter leaves out. */
typedef struct {
    uintptr_t key;
    int32_t region;
    uint32_t earlier; /* 1 + the slot that was taken before it */
} slot_t;

extern slot_t table_slots[TABLE_SLOTS] __attribute__((visibility("hidden")));

/* Neighbours in the code are neighbours here, so a small program touches few pages. */
static inline uintptr_t table_home(uintptr_t function)
{
    return function / sizeof(slot_t) % TABLE_SLOTS;
}

/* The function's slot, or a free one. */
static inline slot_t *table_slot(uintptr_t function)
{
    for (uintptr_t i = table_home(function);; i = (i + 1) % TABLE_SLOTS) {
        uintptr_t key = pp_load_relaxed(&table_slots[i].key);
        if (pp_likely(key == ~function) || key == function || !key)
            return &table_slots[i];
    }
}

/* A region, perhaps with FUNCTION_COUNTED, or what is in its place. Relaxed: the recorder orders
 * what is behind a handle. The key is read again, as another function may just have taken a free
 * slot. */
static inline int table_find(uintptr_t function)
{
    const slot_t *slot = &table_slots[table_home(function)];
    uintptr_t key = pp_load_relaxed(&slot->key);
    if (key == function)
        return FUNCTION_IGNORED;
    if (pp_likely(key == ~function))
        return pp_load_relaxed(&slot->region);
    slot = table_slot(function);
    key = pp_load_relaxed(&slot->key);
    return key == ~function  ? pp_load_relaxed(&slot->region)
           : key == function ? FUNCTION_IGNORED
                             : 0;
}

/* For a function that has a region. */
static inline void table_mark_counted(uintptr_t function)
{
    __atomic_fetch_or(&table_slot(function)->region, FUNCTION_COUNTED, __ATOMIC_RELAXED);
}

bool table_is_full(void);

/* Any thread may call it. It does nothing once the table is full. */
void table_put(uintptr_t function, int region);

/* ---- names.c: names a function, and defines its region ---- */

/* The region, FUNCTION_IGNORED, or FUNCTION_NEW if this is no time to define one. It is slow. */
int names_define(const void *function);

/* Notes that a signal handler has run unrecorded. It is safe in one. */
void names_note_handler(const void *handler);

/* Says so in the trace. If it `may_allocate`, it passes over a handler that the filter leaves out.
 */
void names_report_handlers(bool may_allocate);

#endif
