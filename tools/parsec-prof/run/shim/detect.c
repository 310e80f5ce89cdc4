/* The shim, libparsec_prof_scout.so, is preloaded into every process below `parsec-prof run`,
 * because the file of a wrapper says nothing about the program behind it. It looks at what the
 * process links. Where that calls for another preloaded library, it executes the process again,
 * before any code of it has run.
 *
 * That includes the C library's constructor, so `environ` is not set yet: the shim changes the
 * array that will become it. */
#include "base/symbols/objects.h"
#include "parsec_prof/config/backends.h"
#include "parsec_prof/config/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <parsec_prof/base.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define PRELOAD "LD_PRELOAD"
/* Only for the execution that the shim starts: LD_PRELOAD as it was before. */
#define OWN_PRELOAD "PARSEC_PROF_RUN_" PRELOAD

static struct {
    char **argv, **envp;
    const char *registry;
    bool is_traced;
} process;

/* `name` may go on with "=VALUE". */
static char **slot_of(const char *name)
{
    size_t length = strcspn(name, "=");
    for (char **slot = process.envp; *slot; slot++)
        if (strncmp(*slot, name, length) == 0 && (*slot)[length] == '=')
            return slot;
    return NULL;
}

/* NULL if it is unset or empty. */
static const char *value_of(const char *name)
{
    char **slot = slot_of(name);
    return slot && (*slot)[strlen(name) + 1] ? *slot + strlen(name) + 1 : NULL;
}

/* The path that started the process, which gives it its name, unless that was a script's. */
static const char *own_path(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN), *self = "/proc/self/exe";
    struct stat given, running;
    bool is_same = path && stat(path, &given) == 0 && stat(self, &running) == 0 &&
                   given.st_dev == running.st_dev && given.st_ino == running.st_ino;
    return is_same ? path : self;
}

/* Matches "libgomp" and also a renamed copy "libgomp-1a2b". This file follows the loader's own
 * list, as a sanitizer that has not started yet may stand in front of dl_iterate_phdr(). */
static bool is_loaded(const char *library)
{
    size_t length = strlen(library);
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        const char *name = basename(map->l_name);
        if (strncmp(name, library, length) == 0 && (name[length] == '.' || name[length] == '-'))
            return true;
    }
    return false;
}

static bool is_imported(const char *function)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        object_t object = object_of_map(map);
        if (object_imports(&object, function))
            return true;
    }
    return false;
}

/* A runtime that the user has preloaded says nothing of this process. */
static bool is_linked(const pp_runtime_t *runtime)
{
    const char *preload = value_of(PRELOAD);
    char file[64];
    snprintf(file, sizeof file, "%s.so", runtime->library ? runtime->library : "");
    if (runtime->library && (!is_loaded(runtime->library) || (preload && strstr(preload, file))))
        return false;
    if (runtime->export && !dlsym(RTLD_DEFAULT, runtime->export)) {
        dlerror(); /* the program must not find our failure there */
        return false;
    }
    return runtime->import ? is_imported(runtime->import) : runtime->library != NULL;
}

static const pp_runtime_t *linked_runtime(const pp_backend_t *backend)
{
    for (size_t i = 0; i < PP_MAX_RUNTIMES; i++)
        if (is_linked(&backend->runtimes[i]))
            return &backend->runtimes[i];
    return NULL;
}

/* Executes the process again with the backends that are loaded on demand. Returns if it needs none,
 * or if that cannot be done. */
static void start_again(void)
{
    const char *before = value_of(PRELOAD), *added[PP_NB_BACKENDS];
    char libraries[PP_NB_BACKENDS * PATH_MAX] = "", *preload, *own;
    size_t count = 0, nb_added = 0;
    for (const pp_backend_t *backend = pp_backends; backend < pp_backends + PP_NB_BACKENDS;
         backend++) {
        char name[64];
        snprintf(name, sizeof name, PP_RUN_ON_DEMAND "%s", backend->name);
        const char *path = value_of(name);
        const pp_runtime_t *runtime = path ? linked_runtime(backend) : NULL;
        if (runtime && !runtime->own_recorder)
            snprintf(libraries + strlen(libraries), PATH_MAX, ":%s", path);
        else if (runtime && !slot_of(runtime->own_recorder))
            added[nb_added++] = runtime->own_recorder;
    }
    /* Without a base, the dynamic linker was run as a program, and its arguments are gone. */
    if ((!*libraries && !nb_added) || !before || !getauxval(AT_BASE))
        return;
    while (process.envp[count])
        count++;
    char **envp = calloc(count + nb_added + 2, sizeof *envp);
    if (envp && asprintf(&preload, PRELOAD "=%s%s", before, libraries) > 0 &&
        asprintf(&own, OWN_PRELOAD "=%s", before) > 0) {
        memcpy(envp, process.envp, count * sizeof *envp);
        memcpy(envp + count + 1, added, nb_added * sizeof *added);
        envp[slot_of(PRELOAD) - process.envp] = preload;
        envp[count] = own;
        execve(own_path(), process.argv, envp);
    }
    free(envp);
}

/* Keeps what was added for this process from its children. Returns whether anything was. */
static bool restore_preload(void)
{
    char **own = slot_of(OWN_PRELOAD), **preload = slot_of(PRELOAD);
    if (!own || !preload)
        return false;
    *preload = *own + strlen(OWN_PRELOAD) - strlen(PRELOAD);
    for (; *own; own++)
        own[0] = own[1];
    return true;
}

/* Fills in the text of the registry's entry. Returns false if the process links no runtime. */
static bool name_runtime(char text[static 16])
{
    const pp_backend_t *best = NULL;
    for (const pp_backend_t *backend = pp_backends; backend < pp_backends + PP_NB_BACKENDS;
         backend++) {
        const pp_runtime_t *runtime =
            !best || backend->precedence > best->precedence ? linked_runtime(backend) : NULL;
        if (runtime) {
            best = backend;
            snprintf(text, 16, "%d %d", (uint8_t)(best - pp_backends),
                     (uint8_t)(runtime - best->runtimes));
        }
    }
    return best || is_linked(&(pp_runtime_t){.library = "libparsec_prof_stub"});
}

static void become_program(const char *runtime)
{
    static char entry[sizeof PP_RUN_PROGRAM + 16];
    char **slot = slot_of(PP_RUN_PROGRAM);
    snprintf(entry, sizeof entry, PP_RUN_PROGRAM "=%d", (int)getpid());
    if (slot)
        *slot = entry;
    pp_registry_add(process.registry, PP_REGISTRY_RUNTIME, 0, 0, runtime);
}

static void inspect_process(void)
{
    bool is_again = restore_preload();
    const char *program = value_of(PP_RUN_PROGRAM);
    bool is_child = program && strtol(program, NULL, 10) != getpid();
    process.registry = value_of(PP_RUN_REGISTRY);
    process.is_traced = process.registry && (!is_child || value_of(PP_RUN_CHILDREN));
    char runtime[16] = "";
    if (!process.is_traced || !name_runtime(runtime))
        return;
    if (!is_again)
        start_again();
    if (!is_child)
        become_program(runtime);
}

__attribute__((constructor)) static void at_load(int argc, char **argv, char **envp)
{
    (void)argc;
    int error = errno;
    process.argv = argv;
    process.envp = envp;
    inspect_process();
    errno = error;
}

/* GCC's AddressSanitizer otherwise refuses to start behind any preloaded library. */
PARSEC_PROF_API const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
