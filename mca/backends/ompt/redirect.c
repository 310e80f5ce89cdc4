/* When the runtime loads this library, as through OMP_TOOL_LIBRARIES, the loader binds no call to
 * the wrappers of entries.c. So this points the objects' imports of those functions at them. */
#include "base/symbols/objects.h"
#include "mca/backends/ompt/tool.h"
#include "mca/backends/openmp/backend.h"

static bool is_behind_runtime;

/* An import that is not bound yet leads into its own object. One that leads to another tool's
 * wrapper is left alone. */
static bool leads_to_runtime(const object_t *object, const import_t *import)
{
    const void *function = pp_load_relaxed(import->slot);
    object_t target;
    return object_contains(object, function) ||
           (object_find(function, &target) && object_function(&target, LLVM_MARKER));
}

static bool redirect(const object_t *object, void *unused)
{
    (void)unused;
    import_t import;
    for (size_t at = 0; object_next_import(object, &at, &import);) {
        void *wrapper = import.name[0] == '_' ? entries_wrapper(import.name) : NULL;
        if (wrapper && leads_to_runtime(object, &import))
            object_redirect(object, &import, wrapper);
    }
    return false;
}

static bool find_runtime_or_this_library(const object_t *object, void *unused)
{
    (void)unused;
    is_behind_runtime = object_function(object, LLVM_MARKER);
    return is_behind_runtime || object_contains(object, &is_behind_runtime);
}

/* While a constructor runs, the loader is not relocating any object. */
__attribute__((constructor)) static void redirect_loaded_objects(void)
{
    objects_visit(find_runtime_or_this_library, NULL);
    if (is_behind_runtime)
        objects_visit(redirect, NULL);
}

/* Nor is it relocating one whose code runs. */
static void redirect_object_at(const void *address)
{
    object_t object;
    if (object_find(address, &object))
        redirect(&object, NULL);
}

void entries_redirect_later_objects(void)
{
    if (is_behind_runtime)
        sites_observe_objects(redirect_object_at);
}
