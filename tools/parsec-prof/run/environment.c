/* Sets parameters and preloads libraries, and never takes away what the user has set. Most backends
 * do nothing until their runtime is used, so every process gets them. */
#include "tools/parsec-prof/run/run.h"

#include "base/files/path.h"
#include "base/threads/clock.h"
#include "parsec_prof/config/registry.h"
#include "tools/cli/console.h"
#include "tools/cli/words.h"

#include <dlfcn.h>
#include <errno.h>
#include <parsec_prof.h>

/* A NULL value unsets it. */
static bool put(const char *name, const char *value)
{
    if ((value ? setenv(name, value, 1) : unsetenv(name)) == 0)
        return true;
    pp_complain("cannot set %s: %s", name, strerror(errno));
    return false;
}

static bool extend(const char *name, const char *item)
{
    const char *before = getenv(name);
    char *list;
    if (!before || !*before)
        return put(name, item);
    if (asprintf(&list, "%s:%s", before, item) < 0)
        return false;
    bool is_put = put(name, list);
    free(list);
    return is_put;
}

/* The name in full, as the program may change its folder. NULL without memory. */
static char *absolute_name(const char *name)
{
    bool is_home = strncmp(name, "~/", 2) == 0 && getenv("HOME");
    char full[PATH_MAX], *result;
    if (is_home)
        return asprintf(&result, "%s%s", getenv("HOME"), name + 1) < 0 ? NULL : result;
    return strdup(pp_absolute_path(name, full, sizeof full) < sizeof full ? full : name);
}

bool run_choose_output(run_options_t *options, char folder[PATH_MAX])
{
    static const char parameter[] = "profile_filename";
    char *chosen = run_parameter(parameter);
    bool is_off = chosen && strcmp(chosen, "<none>") == 0;
    char *name = absolute_name(chosen && *chosen ? chosen : "<app>");
    bool is_set = is_off || (name && parsec_prof_param_set(parameter, name) == 0 &&
                             pp_array_add(&options->given, parameter));
    if (is_set && name) {
        /* The folder may depend on the program's name: take the part that does not. */
        char *end = strstr(name, "<app>");
        end = memrchr(name, '/', end ? (size_t)(end - name) : strlen(name));
        snprintf(folder, PATH_MAX, "%.*s/.", end ? (int)(end - name) : 1, end ? name : ".");
    }
    free(chosen);
    free(name);
    if (!is_set)
        pp_complain("cannot name the traces: %s", parsec_prof_last_error());
    else if (!is_off && access(folder, W_OK | X_OK) != 0)
        pp_complain("cannot write traces in %.*s: %s; make the folder, or name another with -o",
                    (int)strlen(folder) - 1, folder, strerror(errno));
    else
        return true;
    return false;
}

/* The user's own variables stay as they are. Where one of them, or a pair that the command has
 * already taken into account, would give another value, ours goes into a stronger variable. */
static bool pass_parameter(const char *name, bool has_late_pairs)
{
    char *value = run_parameter(name), *variable = NULL, *stronger = NULL, *of_mpirun = NULL;
    bool is_passed = value && asprintf(&variable, "PARSEC_MCA_%s", name) > 0 &&
                     asprintf(&stronger, PP_RUN_MCA "%s", name) > 0 &&
                     asprintf(&of_mpirun, PP_MPIRUN_MCA "%s", name) > 0;
    if (is_passed) {
        const char *own = getenv(variable), *rival = getenv(of_mpirun) ? getenv(of_mpirun) : own;
        bool is_contested = has_late_pairs || (rival && strcmp(rival, value) != 0);
        is_passed = put(stronger, is_contested ? value : NULL) && (own || put(variable, value));
    }
    free(value);
    free(variable);
    free(stronger);
    free(of_mpirun);
    return is_passed;
}

/* Our libraries are beside the recorder that this program has loaded. */
typedef struct {
    char recorder[PATH_MAX], folder[PATH_MAX];
    bool is_searched; /* LD_PRELOAD cannot hold a space, but LD_LIBRARY_PATH can */
    char path[2 * PATH_MAX];
} libraries_t;

static bool find_libraries(libraries_t *libraries)
{
    Dl_info recorder;
    /* A text of the library: a function's address can be a stub in this program. */
    if (!dladdr(parsec_prof_param_describe(0)->name, &recorder) ||
        !realpath(recorder.dli_fname, libraries->recorder)) {
        pp_complain("cannot find the folder of libparsec_prof: %s", strerror(errno));
        return false;
    }
    char *slash = strrchr(libraries->recorder, '/');
    snprintf(libraries->folder, PATH_MAX, "%.*s", (int)(slash - libraries->recorder),
             libraries->recorder);
    memmove(libraries->recorder, slash + 1, strlen(slash));
    if (strpbrk(libraries->folder, ":;")) {
        pp_complain("cannot preload from %s: move the installation to a path without : or ;",
                    libraries->folder);
        return false;
    }
    libraries->is_searched = strchr(libraries->folder, ' ') != NULL;
    return !libraries->is_searched || extend("LD_LIBRARY_PATH", libraries->folder);
}

/* How LD_PRELOAD is to name a library, until the next call; NULL if it is not installed. */
static const char *locate(libraries_t *libraries, const char *file)
{
    snprintf(libraries->path, sizeof libraries->path, "%s/%s", libraries->folder, file);
    return access(libraries->path, R_OK) != 0 ? NULL
           : libraries->is_searched           ? file
                                              : libraries->path;
}

static bool preload(libraries_t *libraries, const char *file)
{
    const char *path = locate(libraries, file);
    if (!path)
        pp_complain("%s is missing: build with what it needs installed, and install again",
                    libraries->path);
    return path && extend("LD_PRELOAD", path);
}

static bool add_backends(const run_options_t *options, libraries_t *libraries, bool is_traced,
                         run_setup_t *setup)
{
    bool is_added = true;
    for (size_t i = 0; i < PP_NB_BACKENDS && is_added; i++) {
        const pp_backend_t *backend = &pp_backends[i];
        word_t file = word("libparsec_prof_%s.so.%d", backend->library, PARSEC_PROF_VERSION_MAJOR);
        const char *path = locate(libraries, file.text);
        setup->is_installed[i] = path != NULL;
        bool is_wanted = options->backends[i] && (is_traced || backend->serves_untraced_ranks);
        if (backend->is_loaded_on_demand)
            is_added =
                put(word(PP_RUN_ON_DEMAND "%s", backend->name).text, is_wanted ? path : NULL);
        if (is_added && is_wanted &&
            (options->are_backends_named || (path && !backend->is_loaded_on_demand)))
            is_added = preload(libraries, file.text);
        if (is_added && is_wanted && path && backend->path_variable)
            is_added = extend(backend->path_variable, libraries->path);
    }
    return is_added;
}

bool run_set_environment(const run_options_t *options, const char *registry, bool is_traced,
                         run_setup_t *setup)
{
    for (size_t i = 0; i < options->given.count; i++)
        if (!pass_parameter(options->given.items[i], options->has_late_pairs))
            return false;
    char tree_id[48];
    snprintf(tree_id, sizeof tree_id, "%d-%" PRIu64, (int)getpid(), pp_nanoseconds(CLOCK_REALTIME));
    libraries_t libraries;
    return put(PP_RUN_REGISTRY, registry) && put(PP_RUN_TREE, tree_id) && put(PP_RUN_PROGRAM, "") &&
           put(PP_RUN_CHILDREN, options->children ? "1" : NULL) && find_libraries(&libraries) &&
           preload(&libraries, "libparsec_prof_scout.so") &&
           preload(&libraries, libraries.recorder) &&
           add_backends(options, &libraries, is_traced, setup);
}
