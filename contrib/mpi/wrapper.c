/* Our MPI_X hides that of a PMPI tool which the program links, so we call it.
 *
 * Most tools then call PMPI_X, which is ours too. The call is recorded there, with the handles that
 * the library knows, as a tool may give the program others. A tool that looks the library's
 * function up with RTLD_NEXT never comes back to us, so its call is recorded from outside. */
#include "contrib/mpi/wrapper.h"

#include "parsec_prof/util/message.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static struct link_map *object_of(const void *address)
{
    Dl_info info;
    struct link_map *object = NULL;
    return address && dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* Searches an object and those that it needs. If the name is found, the object stays loaded. */
static void *find_from(const struct link_map *object, const char *name)
{
    void *library =
        object && *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = library ? dlsym(library, name) : NULL;
    if (library && !address)
        dlclose(library);
    return address;
}

/* Whether the object's dynamic symbols, defined or not, include this one. */
static bool mentions(const struct link_map *object, const char *name)
{
    ElfW(Addr) strings = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    /* The loader leaves a read-only dynamic section unrelocated. */
    if (strings < object->l_addr)
        strings += object->l_addr;
    return strings && memmem((const void *)strings, size, name, strlen(name) + 1) != NULL;
}

/* Returns the MPI_X that the caller would reach without us, if that is a tool's. A plug-in, such as
 * a Python module, can bring a tool that is not in the global scope. */
static mpi_route_t find_tool(const char *pmpi_name, const void *caller)
{
    const char *name = pmpi_name + 1;
    void *function = dlsym(RTLD_NEXT, name);
    if (!function)
        function = find_from(object_of(caller), name);
    const struct link_map *object = object_of(function);
    if (!object || object_of(find_from(object, pmpi_name)) == object)
        return (mpi_route_t){NULL, false};
    return (mpi_route_t){function, mentions(object, pmpi_name)};
}

mpi_route_t mpi_find_route(const char *pmpi_name, const void *caller, mpi_route_t *cache)
{
    PP_KEEP_ERRNO;
    mpi_route_t route = find_tool(pmpi_name, caller);
    void *found = route.next;
    if (!found)
        route.next = mpi_find_function(pmpi_name, &found);
    pp_poke(&cache->comes_back, route.comes_back);
    pp_release(&cache->next, found);
    return route;
}
