/* Our MPI_X hides that of a PMPI tool which the program links, so we call it.
 *
 * Most tools then call PMPI_X, which is ours too. The call is recorded there, with the handles that
 * the library knows, as a tool may give the program others. A tool that looks the library's
 * function up with RTLD_NEXT never comes back to us, so its call is recorded from outside. */
#include "mca/backends/mpi/wrapper.h"

#include "base/symbols/objects.h"
#include "parsec_prof/host/message.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <string.h>

/* Whether the name is among those of the object's dynamic symbols, defined or not. */
static bool mentions(const object_t *object, const char *name)
{
    return object->names && memmem(object->names, object->names_size, name, strlen(name) + 1);
}

static bool has_large_count_call(const object_t *object, void *unused)
{
    (void)unused;
    if (!object->names || mpi_is_library_file(object->path))
        return false;
    const char *end = object->names + object->names_size;
    for (const char *name = object->names; name < end; name += strlen(name) + 1)
        if (fnmatch("MPI_*_c", name, 0) == 0 && fnmatch("MPI_Type_*", name, 0) != 0)
            return true;
    return false;
}

/* Wrappers for them would deceive the programs that test whether their library has these. */
bool mpi_may_use_large_counts(void)
{
    PP_KEEP_ERRNO;
    void *send = NULL;
    mpi_find_function("PMPI_Send_c", &send);
    return send && objects_visit(has_large_count_call, NULL);
}

/* Returns the MPI_X that the caller would reach without us, if that is a tool's. A plug-in, such as
 * a Python module, can bring a tool that is not in the global scope. */
static mpi_route_t find_tool(const char *pmpi_name, const void *caller)
{
    const char *name = pmpi_name + 1;
    void *function = dlsym(RTLD_NEXT, name);
    object_t object;
    if (!function && object_find(caller, &object))
        function = pp_symbol_in(object.path, name);
    /* An object that defines PMPI_X too is the library, and no tool. */
    if (!function || !object_find(function, &object) ||
        object_contains(&object, pp_symbol_in(object.path, pmpi_name)))
        return (mpi_route_t){NULL, false};
    return (mpi_route_t){function, mentions(&object, pmpi_name)};
}

mpi_route_t mpi_find_route(const char *pmpi_name, const void *caller, mpi_route_t *cache)
{
    PP_KEEP_ERRNO;
    mpi_route_t route = find_tool(pmpi_name, caller);
    void *found = route.next;
    if (!found)
        route.next = mpi_find_function(pmpi_name, &found);
    pp_store_relaxed(&cache->comes_back, route.comes_back);
    pp_store_release(&cache->next, found);
    return route;
}
