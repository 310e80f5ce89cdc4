/* Finds the loaded module whose code holds an address. */
#ifndef PP_BASE_SYMBOLS_SEGMENT_H
#define PP_BASE_SYMBOLS_SEGMENT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *path;
    uintptr_t bias; /* what the loader added to the file's addresses */
} module_t;

typedef struct {
    uintptr_t address; /* what is looked for */
    uintptr_t start, size;
    module_t module;
} segment_t;

/* The program's own path is empty. */
bool segment_find(const void *address, segment_t *segment);

#endif
