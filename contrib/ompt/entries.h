/* The `depend` lists that a program passes to libomp, seen on their way. That takes this library to
 * be ahead of libomp in the order of symbols, as it is when preloaded. */
#ifndef PP_OMPT_ENTRIES_H
#define PP_OMPT_ENTRIES_H

#include "parsec_prof/util/thread.h"

#include <stdbool.h>
#include <stdint.h>

/* As compilers pass it. */
typedef struct {
    uintptr_t address;
    size_t length;
    bool in : 1, out : 1, mutex : 1, set : 1, : 1, : 1, : 1, all : 1;
} entry_dependence_t;

typedef struct {
    const entry_dependence_t *items;
    uint32_t count;
    bool is_known;
} entry_list_t;

extern PP_THREAD_LOCAL entry_list_t entry_list;

/* It looks symbols up, which a worker cannot do while a library's constructor runs. */
void entries_start(void);

/* The list of the task or wait that the runtime is reporting, once. */
static inline entry_list_t entries_take_list(void)
{
    entry_list_t list = {entry_list.items, entry_list.count, entry_list.is_known};
    entry_list.is_known = false;
    return list;
}

#endif
