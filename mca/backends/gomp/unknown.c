/* Finds the entry points of libgomp that the program imports, and that we neither record nor know
 * to be of no interest. Calls to them go straight to the runtime. */
#include "base/containers/names.h"
#include "base/symbols/objects.h"
#include "mca/backends/gomp/gomp.h"
#include "mca/backends/openmp/backend.h"

#include <fnmatch.h>

static const char *const known[] = {
#define ENTRY(name, ...) #name,
#include "mca/backends/gomp/entries.def"
    /* These start no thread or task, and their time counts as the caller's. */
    "GOMP_loop_*_next",
    "GOMP_sections_next",
    "GOMP_scope_start",
    "GOMP_ordered_end",
    "GOMP_doacross_*post",
    "GOMP_doacross_*wait",
    "GOMP_taskyield",
    "GOMP_cancel",
    "GOMP_cancellation_point",
    "GOMP_taskgroup_reduction_*register",
    "GOMP_task_reduction_remap",
    "GOMP_alloc",
    "GOMP_free",
    "GOMP_add_alloc",
    "GOMP_is_alloc",
    "GOMP_error",
    "GOMP_warning",
    "GOMP_offload_*",
    "GOMP_PLUGIN_*"};

static struct {
    pthread_mutex_t lock;
    pp_names_t names;
} reported = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_unknown(const char *name)
{
    if (strncmp(name, "GOMP_", 5) != 0 && strncmp(name, "GOACC_", 6) != 0)
        return false;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strchr(known[i], '*') ? fnmatch(known[i], name, 0) == 0 : strcmp(known[i], name) == 0)
            return false;
    return true;
}

static void report_unknown(const char *name)
{
    pthread_mutex_lock(&reported.lock);
    bool is_reported = pp_names_find(&reported.names, name, strlen(name)) >= 0;
    pp_names_keep(&reported.names, name);
    pthread_mutex_unlock(&reported.lock);
    backend_missed(&is_reported,
                   "The program has calls to %.100s of libgomp, which is not recorded: the tasks, "
                   "links and waits of such calls are missing.",
                   name);
}

/* Whether the import starts regions or tasks, and leads to libgomp itself, as with RTLD_DEEPBIND.
 */
static bool bypasses_wrapper(const import_t *import, const void *function)
{
    object_t target;
    return (strncmp(import->name, "GOMP_parallel", 13) == 0 ||
            strcmp(import->name, "GOMP_task") == 0) &&
           object_find(function, &target) && object_function(&target, gomp_abi.marker) &&
           !object_function(&target, LLVM_MARKER);
}

/* An import that is bound at its first call leads into its own object until then. */
static bool check_object(const object_t *object, void *unused)
{
    (void)unused;
    static bool is_reported;
    import_t import;
    for (size_t at = 0; object_next_import(object, &at, &import);) {
        const void *function = import.is_undefined ? pp_load_relaxed(import.slot) : NULL;
        if (!function || object_contains(object, function))
            continue;
        if (is_unknown(import.name))
            report_unknown(import.name);
        else if (bypasses_wrapper(&import, function))
            backend_missed(&is_reported,
                           "The OpenMP constructs of %.200s are not recorded, as it is bound to "
                           "libgomp directly.",
                           *object->path ? object->path : "the program");
    }
    return false;
}

static void check_object_at(const void *address)
{
    object_t object;
    if (object_find(address, &object))
        check_object(&object, NULL);
}

/* Objects are checked at the start, when they first run a construct, before any is unloaded, and at
 * the end. */
static void check_all(void)
{
    if (!pp_load_relaxed(&threads_are_stopped))
        objects_visit(check_object, NULL);
}

void gomp_watch_imports(void)
{
    sites_observe_objects(check_object_at);
    pp_store_relaxed(&backend.before_unload, check_all);
    parsec_prof_before_exit(check_all);
    check_all();
}
