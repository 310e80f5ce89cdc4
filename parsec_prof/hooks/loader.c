/* The search path, loading a module from it, and listing all that it holds. */
#include "parsec_prof/hooks/modules.h"

#include "base/containers/names.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/hooks/task_profiler.h"
#include "parsec_prof/host/message.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MAX_NAME = 63 };
static const char name_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

/* The folder of the library or program that holds this code. */
static char own_folder[PATH_MAX];

/* At load time, because a relative path would not survive the host's chdir(). */
__attribute__((constructor)) static void find_own_folder(void)
{
    PP_KEEP_ERRNO;
    Dl_info info;
    struct link_map *map = NULL;
    if (!dladdr1(name_letters, &info, (void **)&map, RTLD_DL_LINKMAP))
        map = NULL;
    if (realpath(map && map->l_name[0] ? map->l_name : "/proc/self/exe", own_folder))
        *strrchr(own_folder, '/') = '\0';
    else
        own_folder[0] = '\0';
}

/* Folders separated by colons, for the caller to free; NULL without memory. */
static char *search_path(void)
{
    /* Whoever starts a set-user-ID program must not choose the code that it loads. */
    if (getauxval(AT_SECURE))
        return strdup(PP_MODULE_FOLDER);
    char *chosen = pp_param_copy(parsec_prof_param_get, "pins_path", ""), *path = NULL;
    if (chosen && asprintf(&path, "%s%s%s%s" PP_MODULE_FOLDER, chosen, *chosen ? ":" : "",
                           own_folder, *own_folder ? "/parsec_prof:" : "") < 0)
        path = NULL;
    free(chosen);
    return path;
}

static const char *next_folder(const char **rest, int *length)
{
    const char *folder = *rest + strspn(*rest, ":");
    *length = (int)strcspn(folder, ":");
    *rest = folder + *length;
    return *length ? folder : NULL;
}

static bool find_file(const char *path, const char *name, char file[PATH_MAX])
{
    if (name[strspn(name, name_letters)] != '\0')
        return false;
    int length;
    for (const char *folder; (folder = next_folder(&path, &length));)
        if (snprintf(file, PATH_MAX, "%.*s/pins_%s.so", length, folder, name) < PATH_MAX &&
            access(file, F_OK) == 0)
            return true;
    return false;
}

static int open_file(const char *file, const char *name, parsec_prof_module_t *module)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return pp_fail(ENOEXEC, "cannot load the module %s: %s", name, dlerror());
    const parsec_prof_module_t *found = dlsym(library, "parsec_prof_module");
    dlclose(library);
    if (!found)
        return pp_fail(ENOEXEC, "%s is no module: it does not define parsec_prof_module", file);
    if (found->version != PARSEC_PROF_MODULE_VERSION)
        return pp_fail(ENOEXEC,
                       "%s is built for version %u of the module interface, and this library has "
                       "version %d; rebuild it",
                       file, found->version, PARSEC_PROF_MODULE_VERSION);
    *module = (parsec_prof_module_t){0};
    memcpy(module, found, found->size < sizeof *module ? found->size : sizeof *module);
    if (module->flags >= 2 * PARSEC_PROF_MODULE_INNERMOST)
        return pp_fail(ENOEXEC, "%s has flags (%#x) of a later parsec_prof; use that release", file,
                       module->flags);
    if (!module->name || strcmp(module->name, name) != 0)
        return pp_fail(ENOEXEC,
                       "%s must have the name \"%s\", and its size, in parsec_prof_module; "
                       "correct that or rename the file",
                       file, name);
    return 0;
}

/* A name that no module can have is left out. False if memory ran out. */
static bool add_name(pp_names_t *names, const char *name, size_t length)
{
    if (length == 0 || length > MAX_NAME || strspn(name, name_letters) < length)
        return true;
    return pp_names_add(names, name, length) >= 0;
}

static bool add_folder(pp_names_t *names, const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return true;
    bool whole = true;
    for (const struct dirent *entry; whole && (entry = readdir(entries));) {
        const char *suffix = strrchr(entry->d_name, '.'), *name = entry->d_name + strlen("pins_");
        if (strncmp(entry->d_name, "pins_", strlen("pins_")) == 0 && suffix &&
            strcmp(suffix, ".so") == 0)
            whole = add_name(names, name, suffix - name);
    }
    closedir(entries);
    return whole;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(((const pp_name_t *)left)->text, ((const pp_name_t *)right)->text);
}

/* The set ends up sorted, and can then only be listed. False if memory ran out. */
static bool find_names(const char *path, pp_names_t *names)
{
    bool whole = add_name(names, pp_task_profiler.name, strlen(pp_task_profiler.name));
    int length;
    for (const char *start; whole && (start = next_folder(&path, &length));) {
        char *folder = strndup(start, length);
        whole = folder && add_folder(names, folder);
        free(folder);
    }
    pp_array_sort(&names->list, by_text);
    return whole;
}

static int refuse_unknown(const char *path, const char *name)
{
    pp_names_t names = {0};
    find_names(path, &names);
    char choices[PP_MESSAGE_SIZE / 2] = "";
    for (size_t i = 0, used = 0; i < names.list.count && used < sizeof choices; i++)
        used += snprintf(choices + used, sizeof choices - used, "%s, ", names.list.items[i].text);
    pp_names_free(&names);
    return pp_fail(ENOENT,
                   "there is no module \"%.100s\"; choose from %sor none. To use another, add the "
                   "folder of its pins_NAME.so to pins_path (searched: %s)",
                   name, choices, path);
}

/* `file` is left empty for a built-in module. */
static int load(const char *path, const char *name, parsec_prof_module_t *module,
                char file[PATH_MAX])
{
    file[0] = '\0';
    if (strcmp(name, pp_task_profiler.name) == 0) {
        *module = pp_task_profiler;
        return 0;
    }
    return find_file(path, name, file) ? open_file(file, name, module) : refuse_unknown(path, name);
}

int pp_module_load(const char *name, parsec_prof_module_t *module)
{
    char *path = search_path(), file[PATH_MAX];
    if (!path)
        return pp_fail(ENOMEM, "no memory to load the module %s", name);
    int status = load(path, name, module, file);
    free(path);
    return status;
}

int parsec_prof_pins_list(parsec_prof_module_visitor_fn *visit, void *context)
{
    PP_KEEP_ERRNO;
    if (!visit)
        return pp_fail(EINVAL, "parsec_prof_pins_list() needs a function to call");
    pp_names_t names = {0};
    char *path = search_path(), file[PATH_MAX];
    bool whole = path && find_names(path, &names);
    for (size_t i = 0; whole && i < names.list.count; i++) {
        const char *name = names.list.items[i].text;
        parsec_prof_module_t module;
        if (load(path, name, &module, file) == 0)
            visit(name, &module, *file ? file : NULL, NULL, context);
        else
            visit(name, NULL, file, parsec_prof_last_error(), context);
    }
    pp_names_free(&names);
    free(path);
    return whole ? 0 : pp_fail(ENOMEM, "no memory to list the modules");
}
