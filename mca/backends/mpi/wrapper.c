/* Our MPI_X hides that of a PMPI tool which the program links, so we call it.
 *
 * Most tools then call PMPI_X, which is ours too. The call is recorded there, with the handles that
 * the library knows, as a tool may give the program others. A tool that looks the library's
 * function up with RTLD_NEXT never comes back to us, so its call is recorded from outside. */
#include "mca/backends/mpi/wrapper.h"

#include "parsec_prof/config/pair.h"
#include "parsec_prof/host/message.h"

#include <dlfcn.h>
#include <fnmatch.h>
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

/* The names of an object's dynamic symbols, defined or not, each with its terminator. */
static pp_slice_t symbol_names(const struct link_map *object)
{
    ElfW(Addr) strings = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    if (!strings)
        return pp_slice("");
    /* The loader leaves a read-only dynamic section unrelocated. */
    return (pp_slice_t){
        (const char *)(strings < object->l_addr ? strings + object->l_addr : strings), size};
}

static bool mentions(const struct link_map *object, const char *name)
{
    pp_slice_t names = symbol_names(object);
    return memmem(names.at, names.length, name, strlen(name) + 1) != NULL;
}

static int find_large_count_call(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct link_map object = {.l_addr = info->dlpi_addr};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            object.l_ld = (ElfW(Dyn) *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    pp_slice_t names = symbol_names(&object);
    if (mpi_is_library_file(info->dlpi_name))
        return false;
    for (const char *name = names.at; name < names.at + names.length; name += strlen(name) + 1)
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
    return send && dl_iterate_phdr(find_large_count_call, NULL);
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
    pp_store_relaxed(&cache->comes_back, route.comes_back);
    pp_store_release(&cache->next, found);
    return route;
}
