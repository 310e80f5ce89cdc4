/* The search path, loading a module from it, and listing all that it holds. */
#include "parsec_prof/hooks/modules.h"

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

typedef struct {
    char (*names)[MAX_NAME + 1];
    size_t count;
} names_t;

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
    char *chosen = pp_pins_setting(parsec_prof_param_get, "pins_path", ""), *path = NULL;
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

/* Keeps the names sorted, each once. */
static bool add_name(names_t *list, const char *name, size_t length)
{
    char copy[MAX_NAME + 1];
    if (length == 0 || length > MAX_NAME || strspn(name, name_letters) < length)
        return true;
    snprintf(copy, sizeof copy, "%.*s", (int)length, name);
    size_t at = 0;
    while (at < list->count && strcmp(list->names[at], copy) < 0)
        at++;
    if (at < list->count && strcmp(list->names[at], copy) == 0)
        return true;
    void *grown = realloc(list->names, (list->count + 1) * sizeof copy);
    if (!grown)
        return false;
    list->names = grown;
    memmove(list->names + at + 1, list->names + at, (list->count++ - at) * sizeof copy);
    memcpy(list->names[at], copy, sizeof copy);
    return true;
}

static bool add_folder(names_t *list, const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return true;
    bool whole = true;
    for (const struct dirent *entry; whole && (entry = readdir(entries));) {
        const char *suffix = strrchr(entry->d_name, '.'), *name = entry->d_name + strlen("pins_");
        if (strncmp(entry->d_name, "pins_", strlen("pins_")) == 0 && suffix &&
            strcmp(suffix, ".so") == 0)
            whole = add_name(list, name, suffix - name);
    }
    closedir(entries);
    return whole;
}

/* False if memory ran out. */
static bool find_names(const char *path, names_t *list)
{
    bool whole = add_name(list, pp_task_profiler.name, strlen(pp_task_profiler.name));
    int length;
    for (const char *start; whole && (start = next_folder(&path, &length));) {
        char *folder = strndup(start, length);
        whole = folder && add_folder(list, folder);
        free(folder);
    }
    return whole;
}

static int refuse_unknown(const char *path, const char *name)
{
    names_t list = {0};
    find_names(path, &list);
    char choices[PP_MESSAGE_SIZE / 2] = "";
    for (size_t i = 0, used = 0; i < list.count && used < sizeof choices; i++)
        used += snprintf(choices + used, sizeof choices - used, "%s, ", list.names[i]);
    free(list.names);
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
    names_t list = {0};
    char *path = search_path(), file[PATH_MAX];
    bool whole = path && find_names(path, &list);
    for (size_t i = 0; whole && i < list.count; i++) {
        parsec_prof_module_t module;
        if (load(path, list.names[i], &module, file) == 0)
            visit(list.names[i], &module, *file ? file : NULL, NULL, context);
        else
            visit(list.names[i], NULL, file, parsec_prof_last_error(), context);
    }
    free(list.names);
    free(path);
    return whole ? 0 : pp_fail(ENOMEM, "no memory to list the modules");
}
