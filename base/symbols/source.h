/* Finds where in the source an address of a loaded module is. One thread at a time. */
#ifndef PP_BASE_SYMBOLS_SOURCE_H
#define PP_BASE_SYMBOLS_SOURCE_H

#include "base/symbols/calls.h"
#include "base/symbols/objects.h"

/* What is unknown is NULL or 0. The texts last until the next call. */
typedef struct {
    const char *function; /* the one that the user wrote, not what the compiler outlined from it */
    const char *file;
    const char *directory; /* the compiler ran there, and `file` may be relative to it */
    int line;
} source_t;

source_t source_find(const module_t *module, point_t point);

/* The symbol of the function that has an address, or NULL. It goes through all symbols. */
const char *source_symbol(const module_t *module, uintptr_t address);

#endif
