/* Reads the dynamic symbols and imports of the loaded ELF objects. Unlike dlsym() and dladdr(), it
 * works on a thread that a library's constructor is waiting for. libelf cannot do this: it reads
 * files, and these tables are in memory as the loader has relocated them. */
#ifndef PP_BASE_SYMBOLS_OBJECTS_H
#define PP_BASE_SYMBOLS_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *entries;
    size_t size, entry_size; /* in bytes */
} relocations_t;

/* It is valid while the object stays loaded. */
typedef struct {
    const char *path; /* empty for the program */
    uintptr_t bias, start, size;
    uintptr_t relro_start, relro_end; /* the part that the loader has made read-only */
    const ElfW(Sym) * symbols;
    const char *names; /* of the symbols, each with its terminator */
    size_t names_size;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash, *hash;
    relocations_t relocations[2];
    const uint8_t *unwind_index; /* the section .eh_frame_hdr, or NULL */
} object_t;

/* A word in which the loader puts the address of a symbol. */
typedef struct {
    const char *name;
    void **slot;
    bool is_undefined; /* the object does not define the symbol itself */
} import_t;

/* Visits the objects in the order in which they were loaded, until `visit` returns true. Returns
 * whether it did. */
bool objects_visit(bool (*visit)(const object_t *object, void *argument), void *argument);

/* Finds the object that holds an address. */
bool object_find(const void *address, object_t *object);

/* The object of an entry in the loader's list. It lacks the object's extent. */
object_t object_of_map(const struct link_map *map);

static inline bool object_contains(const object_t *object, const void *address)
{
    return (uintptr_t)address - object->start < object->size;
}

/* The default version of a function that the object defines, or NULL. */
void *object_function(const object_t *object, const char *name);

/* Finds the function around an address, by the tables for unwinding, which even a stripped object
 * has. */
bool object_function_extent(const object_t *object, uintptr_t address, uintptr_t *start,
                            uintptr_t *end);

/* Whether the object has an undefined symbol of this name. */
bool object_imports(const object_t *object, const char *name);

/* Goes through the imports: start with *position at 0, and stop at false. */
bool object_next_import(const object_t *object, size_t *position, import_t *import);

/* Makes an import lead to `function`. The loader must have finished relocating the object. */
bool object_redirect(const object_t *object, const import_t *import, void *function);

typedef struct {
    const char *path;
    uintptr_t bias; /* what the loader added to the file's addresses */
} module_t;

typedef struct {
    uintptr_t address; /* what is looked for */
    uintptr_t start, size;
    module_t module;
    bool is_readable;
} segment_t;

/* Finds the executable segment that holds an address. The program's own path is empty. */
bool segment_find(const void *address, segment_t *segment);

#endif
