/* The lists of runtimes and of the objects that call them. They only grow, and take no lock: two
 * threads may add the same entry, which does no harm. */
#include "mca/backends/openmp/runtimes.h"

#include "base/symbols/objects.h"
#include "parsec_prof/host/message.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LOADER_FAILURE = 127, POOL_SIZE = 1 << 18 };

typedef struct caller {
    const abi_t *abi;
    uintptr_t start, size; /* of the object; the size is 0 once it is unloaded */
    runtime_t *runtime;    /* NULL if the object does not use the ABI */
    bool is_this_library;
    struct caller *next;
} caller_t;

PP_THREAD_LOCAL const void *runtime_running_body, *runtime_forked_body, *runtime_barrier_caller;

/* The last caller of this thread that had a runtime. */
static PP_THREAD_LOCAL const caller_t *last_caller;

static abi_t *abis;

/* Publishes a new entry, with its members, as the first of a list. */
#define PUSH(list, entry)                                                                          \
    do                                                                                             \
        (entry)->next = pp_load_acquire(list);                                                     \
    while (!__sync_bool_compare_and_swap(list, (entry)->next, entry))

/* A call that has nowhere to go cannot return. */
__attribute__((noreturn)) static void fail(const char *cause, const char *name)
{
    parsec_prof_warn("%s: %s: %s", program_invocation_short_name, cause, name);
    _exit(LOADER_FAILURE);
}

/* Zeroed memory that does not come from malloc(), as a program's own may use OpenMP's locks. */
static void *allocate(size_t size)
{
    static _Alignas(void *) char pool[POOL_SIZE];
    static size_t used;
    size_t offset = pp_add_relaxed(&used, size);
    void *memory = offset + size <= sizeof pool ? pool + offset
                                                : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail("cannot look OpenMP's functions up", "out of memory");
    return memory;
}

static bool is_this_library(const object_t *object)
{
    return object_contains(object, &abis);
}

static runtime_t *runtime_at(abi_t *abi, const void *marker)
{
    runtime_t *runtime = pp_load_acquire(&abi->runtimes);
    while (runtime && pp_load_relaxed(&runtime->marker) != marker)
        runtime = runtime->next;
    if (runtime)
        return runtime;
    object_t object;
    runtime = allocate(sizeof *runtime);
    runtime->marker = marker;
    if (object_find(marker, &object)) {
        runtime->is_llvm = object_function(&object, LLVM_MARKER);
        runtime->has_all_memory = object_function(&object, "GOMP_taskwait_depend_nowait");
    }
    runtime->is_global = marker == abi->linked_marker;
    PUSH(&abi->runtimes, runtime);
    if (!runtime->next)
        PUSH(&abis, abi);
    return runtime;
}

typedef struct {
    const char *name;
    const void *first;
    size_t count;
} definitions_t;

static bool count_definition(const object_t *object, void *data)
{
    definitions_t *definitions = data;
    const void *function =
        is_this_library(object) ? NULL : object_function(object, definitions->name);
    if (function && !definitions->count++)
        definitions->first = function;
    return false;
}

static definitions_t find_definitions(const char *name)
{
    definitions_t definitions = {.name = name};
    objects_visit(count_definition, &definitions);
    return definitions;
}

/* What the loader would bind now: the global scope comes first, then the object's own libraries. */
static const void *marker_in_scope(const abi_t *abi, const object_t *object)
{
    definitions_t markers = find_definitions(abi->marker);
    if (markers.count <= 1)
        return markers.first;
    /* Through the program's handle, which unlike RTLD_DEFAULT does not keep the runtime loaded. */
    const char *const scopes[] = {NULL, object->path};
    const void *marker = NULL;
    for (size_t i = 0; i < 2 && !marker; i++) {
        void *scope = dlopen(scopes[i], RTLD_LAZY | RTLD_NOLOAD);
        marker = scope ? dlsym(scope, abi->marker) : NULL;
        if (scope)
            dlclose(scope);
    }
    return marker ? marker : markers.first;
}

/* The marker of the runtime that an object uses, or NULL if it uses none. The imports that the
 * loader has bound already are the best guide, as the global scope may have grown since. */
static const void *marker_of(const abi_t *abi, const object_t *object)
{
    const void *marker = object_function(object, abi->marker);
    bool uses_abi = false;
    import_t import;
    for (size_t at = 0; !marker && object_next_import(object, &at, &import);) {
        if (strncmp(import.name, abi->prefix, strlen(abi->prefix)) != 0 &&
            strncmp(import.name, "omp_", 4) != 0)
            continue;
        uses_abi = true;
        object_t target;
        if (object_find(pp_load_relaxed(import.slot), &target))
            marker = object_function(&target, abi->marker);
    }
    return marker || !uses_abi ? marker : marker_in_scope(abi, object);
}

static bool holds(const caller_t *caller, const void *address)
{
    return (uintptr_t)address - caller->start < pp_load_relaxed(&caller->size);
}

/* NULL for code that is in no object, as that of a just-in-time compiler. */
static const caller_t *find_caller(abi_t *abi, const void *address)
{
    caller_t *caller = pp_load_acquire(&abi->callers);
    while (caller && !holds(caller, address))
        caller = caller->next;
    object_t object;
    if (caller || !object_find(address, &object))
        return caller;
    PP_KEEP_ERRNO;
    caller = allocate(sizeof *caller);
    *caller = (caller_t){abi, object.start, object.size, NULL, is_this_library(&object), NULL};
    const void *marker = caller->is_this_library ? NULL : marker_of(abi, &object);
    caller->runtime = marker ? runtime_at(abi, marker) : NULL;
    PUSH(&abi->callers, caller);
    return caller;
}

/* A program that looks our wrapper up by name may call it with no runtime loaded. */
static runtime_t *any_runtime(abi_t *abi)
{
    PP_KEEP_ERRNO;
    const void *marker = find_definitions(abi->marker).first;
    void *library = marker ? NULL : dlopen(abi->library, RTLD_LAZY);
    if (library)
        marker = dlsym(library, abi->marker);
    if (!marker)
        fail("OpenMP is called, but its runtime cannot be loaded", abi->library);
    return runtime_at(abi, marker);
}

/* A call that ends a function returns to that function's caller, which may know nothing of OpenMP.
 * The runtime is then that of the call before. */
runtime_t *runtime_find(abi_t *abi, const void *address)
{
    const caller_t *last = last_caller && last_caller->abi == abi ? last_caller : NULL;
    if (pp_likely(last && holds(last, address)))
        return last->runtime;
    if (abi->linked_marker) {
        runtime_t *global = runtime_at(abi, abi->linked_marker);
        pp_store_release(&abi->global, global);
        return global;
    }
    const caller_t *caller = find_caller(abi, address);
    if (caller && caller->is_this_library && runtime_running_body)
        caller = find_caller(abi, runtime_running_body);
    if (caller && caller->runtime)
        return (last_caller = caller)->runtime;
    return last && pp_load_relaxed(&last->size) ? last->runtime : any_runtime(abi);
}

typedef struct {
    const runtime_t *runtime;
    const char *name;
    bool has_begun;
    void *function;
} lookup_t;

/* In the global scope, the search begins after this library, where another tool may wrap it too. */
static bool look_up(const object_t *object, void *data)
{
    lookup_t *lookup = data;
    bool is_ours = is_this_library(object);
    lookup->has_begun |=
        object_contains(object, lookup->runtime->marker) || (is_ours && lookup->runtime->is_global);
    if (lookup->has_begun && !is_ours)
        lookup->function = object_function(object, lookup->name);
    return lookup->function;
}

void *runtime_find_function(runtime_t *runtime, unsigned index, const char *name)
{
    lookup_t lookup = {.runtime = runtime, .name = name};
    if (!objects_visit(look_up, &lookup))
        lookup.function = (void *)find_definitions(name).first;
    if (!lookup.function)
        fail("symbol lookup error: undefined symbol", name);
    pp_store_relaxed(&runtime->functions[index], lookup.function);
    return lookup.function;
}

static bool is_loaded(const void *address)
{
    object_t object;
    return object_find(address, &object);
}

void runtimes_forget_unloaded(void)
{
    for (abi_t *abi = pp_load_acquire(&abis); abi; abi = abi->next) {
        for (runtime_t *runtime = pp_load_acquire(&abi->runtimes); runtime; runtime = runtime->next)
            if (pp_load_relaxed(&runtime->marker) && !is_loaded(pp_load_relaxed(&runtime->marker)))
                pp_store_relaxed(&runtime->marker, NULL);
        for (caller_t *caller = pp_load_acquire(&abi->callers); caller; caller = caller->next)
            if (pp_load_relaxed(&caller->size) &&
                (!is_loaded((const void *)caller->start) ||
                 (caller->runtime && !pp_load_relaxed(&caller->runtime->marker))))
                pp_store_relaxed(&caller->size, 0);
    }
}
